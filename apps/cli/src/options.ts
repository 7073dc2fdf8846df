import { Option } from 'commander';

export const DEFAULT_CONFIG = 'outlive.yaml';

export const configOption = (): Option =>
  new Option('-c, --config <file>', 'the configuration').default(DEFAULT_CONFIG);

export const jsonOption = (): Option => new Option('--json', 'print JSON, for programs');

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2));
