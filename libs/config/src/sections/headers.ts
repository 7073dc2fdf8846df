import type { Reader } from '../reading/readers.js';
import type { Setting } from '../reading/setting.js';

const OF_THE_CONNECTION = [
  'host',
  'connection',
  'keep-alive',
  'content-length',
  'transfer-encoding',
  'upgrade',
  'expect',
];

export function checkHeaderName(setting: Setting, name: string): void {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) setting.fail(`"${name}" is not the name of a header.`);
  if (OF_THE_CONNECTION.includes(name.toLowerCase()))
    setting.fail(`${name} belongs to the connection, and cannot be set.`);
}

export function checkHeaderValue(setting: Setting, value: string): void {
  if (/[^\t -~]/.test(value)) setting.fail('a header holds one line of ASCII.');
}

export const headers =
  <T>(read: (setting: Setting, name: string) => T): Reader<Record<string, T>> =>
  (setting) => {
    const seen = new Set<string>();
    return Object.fromEntries(
      Array.from(setting.members(), ([name, member]) => {
        checkHeaderName(member, name);
        if (seen.has(name.toLowerCase())) member.fail('this header is given twice.');
        seen.add(name.toLowerCase());
        return [name, read(member, name)];
      }),
    );
  };
