import type { Journal, Position, PositionedEvent } from '@outlive/journal';
import type { Checkpoint } from './view-store.js';

/** At the last of `events`, which are not empty and follow `after`. */
export function checkpointAt(events: PositionedEvent[], after: Position | null): Checkpoint {
  const { position, id } = events.at(-1)!;
  return { position, eventId: id, previous: events.at(-2)?.position ?? after };
}

/** False when the journal has been restored from an older copy, or is another one altogether. */
export async function isInJournal(checkpoint: Checkpoint, journal: Journal, signal: AbortSignal): Promise<boolean> {
  const head = await journal.head();
  if (head === null || head < checkpoint.position) return false;
  try {
    for await (const [event] of journal.follow(checkpoint.previous, signal)) {
      return event?.position === checkpoint.position && event.id === checkpoint.eventId;
    }
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
  throw new Error('Stopped before the checkpoint was found.');
}
