import type { Journal, PositionedEvent } from './journal.js';

/** Every event that was there when it began, in the journal's order. Writers are not held up. */
export async function* readAll(journal: Journal): AsyncIterable<PositionedEvent[]> {
  const head = await journal.head();
  if (head === null) return;
  const abort = new AbortController();
  try {
    for await (const batch of journal.follow(null, abort.signal)) {
      if (batch.at(-1)!.position < head) yield batch;
      else return yield batch.filter(({ position }) => position <= head);
    }
    throw new Error('The journal stopped sending events before its end.');
  } finally {
    abort.abort();
  }
}
