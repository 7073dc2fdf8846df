// Runs before `npm start`, `npm test` and `npm run demo`, so that each works in a fresh clone. It may use only Node itself.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { changedAt, lastChange, SETTINGS } from './changes.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

function run(what, args) {
  console.error(`${what}…`);
  // Progress goes to standard error, which leaves standard output to the command that was asked for.
  const { status } = spawnSync(process.execPath, args, { stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`${what} failed; the cause is above.`);
  process.exit(1);
}

function isInstalled() {
  return Object.entries(readJson('package-lock.json').packages).every(([path, locked]) => {
    if (!path.includes('node_modules/') || locked.optional || locked.devOptional || locked.link) return true;
    const manifest = join(path, 'package.json');
    return existsSync(manifest) && readJson(manifest).version === locked.version;
  });
}

const isBuilt = () => changedAt('dist/.built') > Math.max(...[...SETTINGS, 'apps', 'libs'].map(lastChange));

if (!isInstalled()) {
  const install = existsSync('node_modules') ? ['install', '--no-save'] : ['ci'];
  const npm = process.env.npm_execpath;
  if (!npm) {
    console.error('Dependencies are missing. Run `npm ci`.');
    process.exit(1);
  }
  run('Installing dependencies (on Node 20 this may compile SQLite, which takes a few minutes)', [
    npm,
    ...install,
    '--include=dev',
  ]);
}
if (!isBuilt()) run('Building', ['scripts/build.mjs']);
