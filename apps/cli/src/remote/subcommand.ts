import { InvalidArgumentError, type Command } from 'commander';
import { jsonOption } from '../options.js';
import { ENVIRONMENT_HELP } from './remotely.js';

export const withExamples = (command: Command, ...examples: string[]): Command =>
  command.addHelpText(
    'after',
    `${ENVIRONMENT_HELP}\nExamples:\n${examples.map((each) => `  outlive ${each}`).join('\n')}`,
  );

export const subcommand = (parent: Command, usage: string, description: string, ...examples: string[]): Command =>
  withExamples(parent.command(usage).description(description).addOption(jsonOption()), ...examples);

export const paged = (command: Command): Command =>
  command.option('--limit <number>', 'how many, up to 1000 (default: 50)').option('--cursor <cursor>', 'the next page');

export function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

/** For an option that may be given several times. */
export function pairs(text: string, earlier?: Record<string, string>): Record<string, string> {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('It must be NAME=VALUE.');
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}
