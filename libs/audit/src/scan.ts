import { decode, streams, type Fact, type StoredEvent } from '@outlive/domain';
import type { Journal } from '@outlive/journal';

/** Is told how many more events are done. */
export type Progress = (events: number) => void;

/** What a check found, as opposed to a reason why it could not run. */
export class Broken extends Error {}

/** Every event that was there when it began, in the journal's order. Writers are not held up. */
export async function* scan(journal: Journal, progress: Progress): AsyncIterable<StoredEvent[]> {
  const head = await journal.head();
  if (head === null) return;
  const abort = new AbortController();
  try {
    for await (const batch of journal.follow(null, abort.signal)) {
      const isLast = batch.at(-1)!.position >= head;
      // The marks of an import belong to this one database, and not to the history that moves between them.
      const events = batch.filter(({ position, stream }) => position <= head && stream !== streams.import);
      yield events;
      progress(events.length);
      if (isLast) return;
    }
    throw new Error('The journal stopped sending events before its end.');
  } finally {
    abort.abort();
  }
}

/** Null while the journal is empty. */
export async function namespaceOf(journal: Journal): Promise<string | null> {
  const [created] = await journal.read(streams.journal, { limit: 1 });
  return created ? decode<Fact<'created', { namespace: string }>>(created).data.namespace : null;
}
