import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { dataKeyOfStream, decode, SetupError, streams, type ImportFact, type StoredEvent } from '@outlive/domain';
import { openJournal, type Journal, type KeyStore } from '@outlive/journal';
import type { Progress } from '../scan.js';
import { fill, lastOf, markAgain, stageOf } from './fill.js';
import { addAll, inUse, missingOf, readKeys } from './keys.js';
import { ExportReader } from './read-export.js';

export interface ImportParts {
  file: string;
  keyFile?: string;
  /** The address of the journal, which is not opened unless the files are sound. */
  journal: string;
  keys: KeyStore;
  namespace: string;
  progress(phase: 'Checking' | 'Importing'): Progress;
}

export interface Imported {
  events: number;
  /** Data keys that were added, and those that the events need and the key store lacks. */
  keys: number;
  missingKeys: number;
}

async function* counted(batches: AsyncIterable<StoredEvent[]>, progress: Progress): AsyncIterable<StoredEvent[]> {
  for await (const batch of batches) {
    yield batch;
    progress(batch.length);
  }
}

/** Erasures go on after this. So that it brings nobody back, a key that is missing even now must come before the next. */
async function addLate(journal: Journal, addKeys: () => Promise<string[]>): Promise<void> {
  const last = (await lastOf(journal, streams.import))!;
  const { source, lastErasure: allowed } = decode<ImportFact>(last).data;
  const lastErasure = (await lastOf(journal, streams.erasures))?.revision ?? -1;
  if (allowed !== undefined && lastErasure > allowed) {
    throw new SetupError(
      'No more keys can be imported: an erasure was made while some were missing, and they could undo it.',
    );
  }
  const missing = await addKeys();
  await markAgain(journal, last, missing.length > 0 ? { source, lastErasure } : { source });
}

/** Reads the export twice: to check all of it before anything is written, and then to write it. */
export async function importJournal(parts: ImportParts): Promise<Imported> {
  const { file, keyFile, keys } = parts;
  const reader = new ExportReader(file, parts.namespace);
  const neededKeys = new Set<string>();
  for await (const events of counted(reader.events(), parts.progress('Checking'))) {
    for (const { stream, type } of events) {
      const id = dataKeyOfStream(stream);
      if (id !== null && type === 'enrolled') neededKeys.add(id);
      else if (id !== null) neededKeys.delete(id);
    }
  }
  if (keyFile !== undefined) await finished(Readable.from(readKeys(keyFile)).resume());
  const { events, digest } = reader.end;

  const journal = await openJournal(parts.journal);
  try {
    let added = 0;
    let missing: string[] = [];
    const addKeys = async (): Promise<string[]> => {
      if (keyFile !== undefined) added = await addAll(keys, inUse(journal, readKeys(keyFile)));
      return (missing = await missingOf(neededKeys, journal, keys));
    };
    if ((await stageOf(journal, digest)) !== 'ended') {
      await fill(journal, {
        source: digest,
        events: counted(reader.events(), parts.progress('Importing')),
        async beforeEnd() {
          if (reader.end.digest !== digest) throw new SetupError(`${file} changed while it was being imported.`);
          await addKeys();
        },
        awaitedKey: () => missing[0],
        reason: `Imported from an export made at ${reader.header.at}.`,
      });
    } else if (keyFile === undefined) throw new SetupError('The journal is not empty: this export is in it already.');
    else await addLate(journal, addKeys);
    return { events, keys: added, missingKeys: missing.length };
  } finally {
    await journal.close();
  }
}
