// A private cluster with PostgreSQL's default settings, the same for every target that needs one.
import { execFileSync } from 'node:child_process';
import { chownSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { HOST, end, launch, runToEnd, until } from './lib.mjs';

const output = (command, ...args) => execFileSync(command, args, { encoding: 'utf8', stdio: 'pipe' }).trim();

export async function startPostgres(dir, port) {
  const bin = process.env.PG_BIN ?? output('pg_config', '--bindir');
  const data = join(dir, 'postgres');
  const as = { cwd: data };
  mkdirSync(data, 0o700);
  if (process.getuid() === 0) {
    as.uid = Number(output('id', '-u', 'postgres'));
    as.gid = Number(output('id', '-g', 'postgres'));
    chownSync(data, as.uid, as.gid);
  }
  await runToEnd(join(bin, 'initdb'), ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8'], as);
  const options = [
    `listen_addresses=${HOST}`,
    `port=${port}`,
    'unix_socket_directories=',
    'fsync=on',
    'synchronous_commit=on',
  ];
  const server = launch(join(bin, 'postgres'), ['-D', data, ...options.flatMap((option) => ['-c', option])], as);
  await until('PostgreSQL', () => output(join(bin, 'pg_isready'), '-h', HOST, '-p', `${port}`, '-U', 'postgres'));
  const url = `postgresql://postgres@${HOST}:${port}/postgres?sslmode=disable`;
  return {
    url,
    stop: () => end(server, 'SIGINT'),
    counters() {
      const query = "select pg_current_wal_lsn() - '0/0', pg_snapshot_xmax(pg_current_snapshot())";
      const [walBytes, writeCommits] = output(join(bin, 'psql'), '-XAtc', query, url).split('|').map(Number);
      return { walBytes, writeCommits };
    },
  };
}
