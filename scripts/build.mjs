// Emits dist/. Types are checked by `npm run lint`, which keeps this quick.
import { spawnSync } from 'node:child_process';
import { chmodSync, utimesSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { replaceTscAliasPaths } from 'tsc-alias';
import { build } from 'vite';

const configFile = 'tsconfig.build.json';
const startedAt = new Date();

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
// Only the client has declarations: nothing else in the package can be imported.
for (const project of [configFile, 'tsconfig.client.json']) {
  const { status } = spawnSync(process.execPath, [tsc, '-p', project, '--noCheck'], { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

await replaceTscAliasPaths({ configFile });
await build({ root: 'apps/dashboard' });
chmodSync('dist/apps/cli/src/main.js', 0o755);

// Dated from the start, so that a file saved during the build is built next time.
writeFileSync('dist/.built', '');
utimesSync('dist/.built', startedAt, startedAt);
