import type { StoredEvent } from '@outlive/domain';
import type { Write } from './journal.js';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const HEX = /^[0-9a-f]*$/;

const isHex = (text: string | null, bytes: number): boolean =>
  text === null || (text.length === 2 * bytes && HEX.test(text));

function flawOfEvent(event: StoredEvent, stream: string, revision: number): string | null {
  if (event.stream !== stream || event.revision !== revision) return 'it was made for another place';
  if (!UUID.test(event.id)) return 'its id is not a lower-case UUID';
  if (!Number.isSafeInteger(event.at) || !Number.isSafeInteger(event.version)) {
    return 'its time or version is not a whole number';
  }
  const wellFormed =
    isHex(event.hash, 32) && isHex(event.previousHash, 32) && isHex(event.payloadHash, 32) && isHex(event.salt, 16);
  return wellFormed ? null : 'a hash or its salt is not lower-case hex of the right length';
}

/** Why a list would not read back as it was given, if so. Checked first, so that it cannot spoil a shared commit. */
export function flawOf(writes: readonly Write[]): string | null {
  for (const { stream, expectedRevision, events } of writes) {
    if (events.length === 0) return `The write to ${stream} has no events.`;
    let revision = expectedRevision;
    for (const event of events) {
      const flaw = flawOfEvent(event, stream, ++revision);
      if (flaw) return `Event ${revision} of ${stream} cannot be stored: ${flaw}.`;
    }
  }
  return null;
}

const ENVELOPE_CHARACTERS = 300;

/** Roughly the memory that events take, in characters. */
export const sizeOf = (events: readonly StoredEvent[]): number =>
  events.reduce((sum, { data, payload }) => sum + ENVELOPE_CHARACTERS + data.length + (payload?.length ?? 0), 0);
