import { SetupError, streams } from '@outlive/domain';
import type { DataKey, Journal, KeyStore } from '@outlive/journal';
import { lastOf } from './fill.js';
import { readLines } from './lines.js';

const PAGE = 500;

export async function* allKeys(keys: KeyStore): AsyncIterable<DataKey[]> {
  for (let page = await keys.list('', PAGE); page.length > 0; page = await keys.list(page.at(-1)!.id, PAGE)) yield page;
}

const isInUse = async (journal: Journal, id: string): Promise<boolean> =>
  (await lastOf(journal, streams.dataKey(id)))?.type === 'enrolled';

/** Only the keys that the journal uses and has not erased: an older file of keys brings no one back. */
export async function* inUse(journal: Journal, pages: AsyncIterable<DataKey[]>): AsyncIterable<DataKey[]> {
  for await (const page of pages) {
    const used: DataKey[] = [];
    for (const key of page) if (await isInUse(journal, key.id)) used.push(key);
    yield used;
  }
}

/** Those of `ids` that the store lacks, and the journal has not erased. */
export async function missingOf(ids: Set<string>, journal: Journal, keys: KeyStore): Promise<string[]> {
  if (ids.size === 0) return [];
  const absent = new Set(ids);
  for await (const page of allKeys(keys)) for (const { id } of page) absent.delete(id);
  for (const id of absent) if (!(await isInUse(journal, id))) absent.delete(id);
  return [...absent];
}

/** Returns how many there were. */
export async function addAll(keys: KeyStore, pages: AsyncIterable<DataKey[]>): Promise<number> {
  let count = 0;
  for await (const page of pages) {
    await keys.add(page);
    count += page.length;
  }
  return count;
}

/** JSON Lines, in pieces: a first line, one for each key, and a last one that counts them. This is a format. */
export async function* exportKeys(journal: Journal, keys: KeyStore): AsyncIterable<string> {
  yield '{"outlive":"keys","format":1}\n';
  let count = 0;
  for await (const page of inUse(journal, allKeys(keys))) {
    count += page.length;
    yield page.map(({ id, subject, secret }) => `${JSON.stringify({ id, subject, secret })}\n`).join('');
  }
  yield `{"outlive":"end","keys":${count}}\n`;
}

const isHex = (value: unknown, length: number): value is string =>
  typeof value === 'string' && value.length === length && /^[0-9a-f]*$/.test(value);

export async function* readKeys(file: string): AsyncIterable<DataKey[]> {
  let [count, hasBegun, hasEnded] = [0, false, false];
  for await (const lines of readLines(file)) {
    const page: DataKey[] = [];
    for (const { number, value } of lines) {
      const { outlive, format, keys, id, subject, secret } = (value ?? {}) as Record<string, unknown>;
      if (!hasBegun && (outlive !== 'keys' || format !== 1)) {
        throw new SetupError(`${file} is not a file of keys: "outlive export --keys" did not write its first line.`);
      }
      if (!hasBegun) hasBegun = true;
      else if (!hasEnded && outlive === 'end' && keys === count) hasEnded = true;
      else if (!hasEnded && isHex(id, 32) && isHex(subject, 32) && isHex(secret, 64)) {
        page.push({ id, subject, secret });
        count += 1;
      } else throw new SetupError(`${file} was cut short or damaged at line ${number}.`);
    }
    yield page;
  }
  if (!hasEnded) throw new SetupError(`${file} was cut short: it ends after ${count} keys, without its last line.`);
}
