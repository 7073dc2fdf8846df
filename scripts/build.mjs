// Emits dist/, and only what has changed. Types are checked by `npm run lint`, which keeps this quick.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import { transformSync } from '@swc/core';
import { changedAt, lastChange, SETTINGS } from './changes.mjs';

const startedAt = new Date();
// Other settings may mean other output, and another layout.
if (Math.max(...SETTINGS.map(lastChange)) > changedAt('dist/.built')) rmSync('dist', { recursive: true, force: true });
const hasChanged = (path) => lastChange(path) >= changedAt('dist/.built');

const SWC = {
  swcrc: false,
  jsc: {
    target: 'es2023',
    parser: { syntax: 'typescript', decorators: true },
    transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
  },
};

function compile(source) {
  const library = (name) =>
    relative(dirname(source), `libs/${name}/src/index.js`)
      .replaceAll(sep, '/')
      .replace(/^(?!\.)/, './');
  const { code } = transformSync(readFileSync(source, 'utf8'), { ...SWC, filename: source });
  const target = join('dist', source.replace(/\.ts$/, '.js'));
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(
    target,
    code.replace(/(from |import\()(['"])@outlive\/([\w-]+)\2/g, (_, how, __, name) => `${how}'${library(name)}'`),
  );
}

['apps', 'libs']
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter(
    (file) => file.endsWith('.ts') && !/^apps.dashboard|[\\/]spec[\\/]|\.(spec|d)\.ts$/.test(file) && hasChanged(file),
  )
  .forEach(compile);
chmodSync('dist/apps/cli/src/main.js', 0o755);

// Only what users can import has declarations.
if (hasChanged('libs/client')) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const { status } = spawnSync(process.execPath, [tsc, '-p', 'tsconfig.client.json', '--noCheck'], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exit(status ?? 1);
}

if (hasChanged('apps/dashboard')) await (await import('vite')).build({ root: 'apps/dashboard' });

// Dated from the start, so that a file saved during the build is built next time.
writeFileSync('dist/.built', '');
utimesSync('dist/.built', startedAt, startedAt);
