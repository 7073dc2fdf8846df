import { type Data, isDataObject } from '@outlive/config';

/** What a provider's answer holds at a dotted path, if anything. */
export const at = (value: Data | undefined, path: string): Data | undefined =>
  path
    .split('.')
    .reduce((parent, key) => (isDataObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined), value);

/** These throw: an answer that lacks what it should have proves nothing. */
const required =
  <T extends Data>(what: string, is: (value: Data | undefined) => value is T) =>
  (value: Data | undefined, path: string): T => {
    const found = at(value, path);
    if (is(found)) return found;
    throw new Error(`The provider's answer has no ${what} at ${path}.`);
  };

export const idAt = required(
  'id',
  (value): value is string => typeof value === 'string' && /^[\w-]{1,255}$/.test(value),
);
export const textAt = required('text', (value) => typeof value === 'string');
export const flagAt = required('true or false', (value) => typeof value === 'boolean');
export const integerAt = required('whole number', (value): value is number => Number.isSafeInteger(value));
export const listAt = required('list', (value) => Array.isArray(value));

export function textOrNull(value: Data | undefined, path: string): string | null {
  const found = at(value, path);
  return typeof found === 'string' && found !== '' ? found : null;
}
