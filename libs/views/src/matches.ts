import { Refusal } from '@outlive/domain';
import type { Match, RowFilter, ViewStore } from './view-store.js';

const CHUNK = 1000;

export function unreadable(error: Error): never {
  throw new Refusal('unavailable', `The views cannot be read: ${error.message}`);
}

/** Every row that matches, newest first. `firstChunk` is how many the caller expects to need. */
export async function* matches(
  views: ViewStore,
  filter: RowFilter,
  before: number | null = null,
  firstChunk = CHUNK,
): AsyncIterable<Match> {
  for (let chunk = firstChunk; ; chunk = CHUNK) {
    const found = await views.find(filter, before, chunk).catch(unreadable);
    yield* found;
    if (found.length < chunk) return;
    before = found.at(-1)!.seq;
  }
}
