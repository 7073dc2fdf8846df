import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { SetupError } from '@outlive/domain';
import { openJournal, openKeys, type Journal, type KeyStore } from '@outlive/journal';
import { scan, type Progress } from '../scan.js';
import { fill } from './fill.js';
import { addAll, allKeys, inUse } from './keys.js';

export interface Backup {
  file: string;
  events: number;
  /** Null when no payload is encrypted. */
  keyFile: string | null;
}

/** Returns the number of events. */
async function copyInto(file: string, journal: Journal, keys: KeyStore, progress: Progress): Promise<number> {
  writeFileSync(file, '', { mode: 0o600 });
  const copy = await openJournal(`sqlite:${file}`);
  const copiedKeys = openKeys(`sqlite:${file}.keys`);
  let events = 0;
  try {
    await fill(copy, {
      source: randomUUID(),
      events: scan(journal, (more) => {
        events += more;
        progress(more);
      }),
      // After the events, so that no event's key is too new to be among them.
      beforeEnd: () => addAll(copiedKeys, inUse(copy, allKeys(keys))),
      reason: `Restored from a backup made at ${new Date().toISOString()}.`,
    });
  } finally {
    await copiedKeys.close();
    await copy.close();
  }
  // Closing folds each log into its file, unless the disk has filled up.
  if (existsSync(`${file}-wal`) || existsSync(`${file}.keys-wal`)) {
    throw new SetupError('The backup could not be finished. Check that its disk has room.');
  }
  return events;
}

/** Copies a journal of any kind into a SQLite journal that is marked as restored. It gets its name only once whole. */
export async function backUp(journal: Journal, keys: KeyStore, file: string, progress: Progress): Promise<Backup> {
  const keyFile = `${file}.keys`;
  // A log that is left over from another database would be applied to this one.
  const taken = [file, `${file}-wal`, keyFile, `${keyFile}-wal`].find((name) => existsSync(name));
  if (taken) throw new SetupError(`${taken} exists, and a backup replaces nothing. Name another file.`);
  mkdirSync(dirname(file), { recursive: true });
  const workshop = mkdtempSync(`${file}.partial-`);
  try {
    const draft = join(workshop, 'journal.db');
    const events = await copyInto(draft, journal, keys, progress);
    const hasKeys = existsSync(`${draft}.keys`);
    if (hasKeys) renameSync(`${draft}.keys`, keyFile);
    renameSync(draft, file);
    syncFolder(dirname(file));
    return { file, events, keyFile: hasKeys ? keyFile : null };
  } finally {
    rmSync(workshop, { recursive: true, force: true });
  }
}

function syncFolder(folder: string): void {
  if (process.platform === 'win32') return;
  const descriptor = openSync(folder, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
