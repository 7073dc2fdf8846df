import { existsSync, readFileSync } from 'node:fs';

// The build puts this file one folder deeper than its source.
const manifest = ['../../../package.json', '../../../../package.json']
  .map((path) => new URL(path, import.meta.url))
  .find(existsSync);

export const VERSION = (JSON.parse(readFileSync(manifest as URL, 'utf8')) as { version: string }).version;
