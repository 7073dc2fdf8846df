import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { SetupError, type StoredEvent } from '@outlive/domain';
import { openJournal, type KeyStore } from '@outlive/journal';
import type { Progress } from '../scan.js';
import { fill, stageOf } from './fill.js';
import { addAll, inUse, readKeys } from './keys.js';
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
  /** Data keys that were added, and those that the events need and the key file did not bring. */
  keys: number;
  missingKeys: number;
}

async function* counted(batches: AsyncIterable<StoredEvent[]>, progress: Progress): AsyncIterable<StoredEvent[]> {
  for await (const batch of batches) {
    yield batch;
    progress(batch.length);
  }
}

/** Reads the export twice: to check all of it before anything is written, and then to write it. */
export async function importJournal(parts: ImportParts): Promise<Imported> {
  const { file, keyFile, keys } = parts;
  const reader = new ExportReader(file, parts.namespace);
  let neededKeys = 0;
  for await (const events of counted(reader.events(), parts.progress('Checking'))) {
    for (const { type, revision } of events) {
      if (type === 'enrolled' && revision === 0) neededKeys += 1;
      else if (type === 'erased' && revision > 0) neededKeys -= 1;
    }
  }
  if (keyFile !== undefined) await finished(Readable.from(readKeys(keyFile)).resume());
  const { events, digest } = reader.end;

  const journal = await openJournal(parts.journal);
  try {
    let added = 0;
    const addKeys = async (): Promise<void> => {
      if (keyFile !== undefined) added = await addAll(keys, inUse(journal, readKeys(keyFile)));
    };
    if ((await stageOf(journal, digest)) !== 'ended') {
      await fill(journal, {
        source: digest,
        events: counted(reader.events(), parts.progress('Importing')),
        async beforeEnd() {
          if (reader.end.digest !== digest) throw new SetupError(`${file} changed while it was being imported.`);
          await addKeys();
        },
        reason: `Imported from an export made at ${reader.header.at}.`,
      });
    } else if (keyFile === undefined) throw new SetupError('The journal is not empty: this export is in it already.');
    else await addKeys();
    return { events, keys: added, missingKeys: neededKeys - added };
  } finally {
    await journal.close();
  }
}
