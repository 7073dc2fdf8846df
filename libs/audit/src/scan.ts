import { decode, streams, type Fact, type StoredEvent } from '@outlive/domain';
import { readAll, type Journal } from '@outlive/journal';

/** Is told how many more events are done. */
export type Progress = (events: number) => void;

/** What a check found, as opposed to a reason why it could not run. */
export class Broken extends Error {}

/** The history as it stood when it began. */
export async function* scan(journal: Journal, progress: Progress): AsyncIterable<StoredEvent[]> {
  for await (const batch of readAll(journal)) {
    // The marks of an import belong to this one database, and not to the history that moves between them.
    const events = batch.filter(({ stream }) => stream !== streams.import);
    yield events;
    progress(events.length);
  }
}

/** Null while the journal is empty. */
export async function namespaceOf(journal: Journal): Promise<string | null> {
  const [created] = await journal.read(streams.journal, { limit: 1 });
  return created ? decode<Fact<'created', { namespace: string }>>(created).data.namespace : null;
}
