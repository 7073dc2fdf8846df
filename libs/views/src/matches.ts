import { Refusal } from '@outlive/domain';
import type { Match, RowFilter, ViewStore } from './view-store.js';

const CHUNK = 1000;

export function unreadable(error: Error): never {
  throw new Refusal('unavailable', `The views cannot be read: ${error.message}`);
}

/** Every row that matches, in the filter's order. `firstChunk` is how many the caller expects to need. */
export async function* matches(
  views: ViewStore,
  filter: RowFilter,
  past: number | null = null,
  firstChunk = CHUNK,
): AsyncIterable<Match> {
  for (let chunk = firstChunk; ; chunk = CHUNK) {
    const found = await views.find(filter, past, chunk).catch(unreadable);
    yield* found;
    if (found.length < chunk) return;
    past = found.at(-1)!.seq;
  }
}
