import { type Data, type DataObject, isDataObject } from '@outlive/config';

const MAX_DEPTH = 64;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

const quoteIfInexact = (token: string): string =>
  /^-?\d{16,100}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;

/** `quoted` is `value` read with its inexact integers in quotes, so the two differ exactly there. */
function restore(value: Data, quoted: Data, depth: number): Data {
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) throw new RangeError('a number is out of range');
    return typeof quoted === 'string' ? BigInt(quoted) : value;
  }
  if (typeof value !== 'object' || value === null) return value;
  if (depth === MAX_DEPTH) throw new RangeError('it nests too deep');
  const members = value as DataObject;
  for (const key of Object.keys(members))
    members[key] = restore(members[key]!, (quoted as DataObject)[key]!, depth + 1);
  return value;
}

/** Like `JSON.parse`, but rounds no integer. Undefined for what is not JSON, or could not be stored as such. */
export function parseExact(text: string): Data | undefined {
  try {
    const value = JSON.parse(text) as Data;
    const quoted = /\d{16}/.test(text) ? (JSON.parse(text.replace(STRING_OR_NUMBER, quoteIfInexact)) as Data) : value;
    return restore(value, quoted, 0);
  } catch {
    return undefined;
  }
}

/** Keys are sorted, so that a caller's params and the journal's canonical copy give the same bytes. */
export function stringifyExact(value: Data): string {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map(stringifyExact).join(',')}]`;
  if (!isDataObject(value)) return JSON.stringify(value);
  const members = Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${stringifyExact(value[key]!)}`);
  return `{${members.join(',')}}`;
}
