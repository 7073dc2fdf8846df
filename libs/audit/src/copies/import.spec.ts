import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { SetupError, type StoredEvent } from '@outlive/domain';
import { openJournal, openKeys, requireWhole, type Journal } from '@outlive/journal';
import { verify } from '../proof/verify.js';
import { Broken } from '../scan.js';
import { history, journalOf, quietly } from '../spec/journals.js';
import { backUp } from './backup.js';
import { exportJournal } from './export.js';
import { fill } from './fill.js';
import { importJournal } from './import.js';

const root = mkdtempSync(join(tmpdir(), 'outlive-import-'));
afterAll(() => rmSync(root, { recursive: true }));

const events = history('abacb'.split(''));
const exported = (list = events) => text(exportJournal(journalOf(list), quietly) as any);
const noKeys = openKeys(`sqlite:${join(root, 'none.keys')}`);

function target() {
  const dir = mkdtempSync(join(root, 'case-'));
  const [file, database] = [join(dir, 'export.jsonl'), join(dir, 'journal.db')];
  return {
    dir,
    database,
    run(content: string | Buffer, keyFile?: string) {
      writeFileSync(file, content);
      return importJournal({
        file,
        keyFile,
        journal: `sqlite:${database}`,
        keys: noKeys,
        namespace: 'test',
        progress: () => quietly,
      });
    },
    async with<T>(work: (journal: Journal) => Promise<T>): Promise<T> {
      const journal = await openJournal(`sqlite:${database}`);
      return work(journal).finally(() => journal.close());
    },
  };
}

async function expectMarkedCopy(journal: Journal, original: StoredEvent[]) {
  const { checkpoint } = await verify(journalOf(original), null, quietly);
  await requireWhole(journal);
  expect((await verify(journal, checkpoint, quietly)).findings).toEqual([]);
  expect(await journal.read('work-a')).toEqual(original.filter(({ stream }) => stream === 'work-a'));
  expect(JSON.parse((await journal.read('access')).at(-1)!.data)).toMatchObject({ restore: true });
}

it.each([
  ['as it is', (lines: string) => lines],
  ['with a BOM, CRLF and a blank line', (lines: string) => `\ufeff${lines.replaceAll('\n', '\r\n')}\r\n`],
  ['in UTF-16', (lines: string) => Buffer.from(`\ufeff${lines}`, 'utf16le')],
  ['without its last line break', (lines: string) => lines.trimEnd()],
])('imports an export %s, and marks it', async (_, change) => {
  const into = target();
  expect(await into.run(change(await exported()))).toEqual({ events: 6, keys: 0, missingKeys: 0 });
  await into.with((journal) => expectMarkedCopy(journal, events));
});

it('moves a history again and again, across the pieces in which it is read', async () => {
  const long = history(Array.from({ length: 3000 }, (_, n) => 'abc'[n % 3]));
  const [first, second] = [target(), target()];
  await first.run(await exported(long));
  await second.run(await first.with((journal) => text(exportJournal(journal, quietly) as any)));
  await second.with((journal) => expectMarkedCopy(journal, long));
});

const lines = (change: (all: string[]) => string[]) => (whole: string) => change(whole.split('\n')).join('\n');

it.each([
  ['an edited payload', (whole: string) => whole.replace('4321', '1234'), Broken, /Line 3 .*payload hash/],
  ['a removed event', lines((all) => all.toSpliced(2, 1)), Broken, /revision 0 is missing/],
  ['a dropped stream', lines((all) => all.toSpliced(5, 1)), Broken, /has 5 events, and had 6/],
  ['swapped streams', lines((all) => all.with(2, all[3]).with(3, all[2])), Broken, /moved or hashed anew/],
  ['a cut between lines', lines((all) => all.slice(0, 4)), SetupError, /cut short: it ends after 3 events/],
  ['a cut within a line', (whole: string) => whole.slice(0, 700), SetupError, /not JSON: the file was cut short/],
  ['two exports', (whole: string) => whole + whole, SetupError, /goes on after/],
  ['another namespace', (whole: string) => whole.replace('"test"', '"prod"'), SetupError, /namespace "prod"/],
  ['a later format', (whole: string) => whole.replace('"format":1', '"format":2'), SetupError, /Upgrade/],
  ['a missing field', (whole: string) => whole.replace('"actor":"agent:a",', ''), SetupError, /Line 2 .*not an event/],
  ['other JSON', () => '{"a":1}\n', SetupError, /not an export/],
  ['nothing', () => '', SetupError, /is empty/],
  ['gzip', () => Buffer.from([0x1f, 0x8b, 8]), SetupError, /compressed/],
])('refuses %s, and creates nothing', async (_, change, kind, cause) => {
  const into = target();
  const error = await into.run(change(await exported())).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(kind);
  expect(error.message).toMatch(cause);
  expect(existsSync(into.database)).toBe(false);
});

it.each([
  ['{"outlive":"keys","format":1}\n', /cut short/],
  ['{"outlive":"keys","format":1}\n{"id":"x"}\n', /damaged at line 2/],
  ['{"outlive":"export","format":1}\n', /not a file of keys/],
])('refuses the keys %j, and creates nothing', async (content, cause) => {
  const into = target();
  writeFileSync(join(into.dir, 'keys'), content);
  await expect(into.run(await exported(), join(into.dir, 'keys'))).rejects.toThrow(cause);
  expect(existsSync(into.database)).toBe(false);
});

it('refuses a journal that is not empty', async () => {
  const into = target();
  await into.run(await exported());
  await expect(into.run(await exported())).rejects.toThrow('this export is in it already');
  await expect(into.run(await exported(history(['z'])))).rejects.toThrow('The journal is not empty.');
});

// The mark of its beginning, six events, the pause and the mark of its end.
it.each([1, 4, 7, 8])(
  'cannot be served if it stops after %i writes, and carries on when run again',
  async (allowed) => {
    const into = target();
    const { digest } = (await verify(journalOf(events), null, quietly)).checkpoint;
    await into.with(async (journal) => {
      let left = allowed;
      const dying = Object.assign(Object.create(journal), {
        async append(writes) {
          for (const write of writes) {
            if (left-- === 0) return { outcome: 'refused', cause: 'It went away.' };
            await journal.append([write]);
          }
          return { outcome: 'appended' };
        },
      });
      const copy = { source: digest, events: journalOf(events).follow(null, AbortSignal.abort()), reason: 'test' };
      await expect(fill(dying, { ...copy, beforeEnd: async () => {} })).rejects.toThrow('It went away.');
      await expect(requireWhole(journal)).rejects.toThrow('has not finished');
    });
    await expect(into.run(await exported(history(['z'])))).rejects.toThrow('a part of another export');
    await into.run(await exported());
    await into.with((journal) => expectMarkedCopy(journal, events));
  },
);

it('backs up to a marked file, replaces nothing, and leaves nothing when it fails', async () => {
  const into = target();
  await expect(backUp(journalOf(events.toSpliced(1, 1)), noKeys, into.database, quietly)).rejects.toThrow('missing');
  expect(readdirSync(into.dir)).toEqual([]);
  expect(await backUp(journalOf(events), noKeys, into.database, quietly)).toMatchObject({ events: 6, keyFile: null });
  expect(readdirSync(into.dir)).toEqual(['journal.db']);
  await expect(backUp(journalOf(events), noKeys, into.database, quietly)).rejects.toThrow('replaces nothing');
  await into.with((journal) => expectMarkedCopy(journal, events));
});
