import { Option } from 'commander';
import { printable } from './terminal/printable.js';

export const DEFAULT_CONFIG = 'outlive.yaml';

export const configOption = (): Option =>
  new Option('-c, --config <file>', 'the configuration').default(DEFAULT_CONFIG);

export const jsonOption = (): Option => new Option('--json', 'print JSON, for programs');

/** JSON itself leaves some control characters bare. Their escapes mean the same. */
export const printJson = (value: unknown): void =>
  console.log(JSON.stringify(value, null, 2).split('\n').map(printable).join('\n'));
