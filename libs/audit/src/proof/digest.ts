import { createHash } from 'node:crypto';

/** The journal's first `events` events come to `digest`. */
export interface Mark {
  events: number;
  digest: string;
}

/** SHA-256 over the events' hashes as hex text, in the journal's order. It knows nothing of positions. */
export class Digest {
  events = 0;
  private readonly hash = createHash('sha256');

  add(eventHash: string): void {
    this.events += 1;
    this.hash.update(eventHash);
  }

  mark(): Mark {
    return { events: this.events, digest: this.hash.copy().digest('hex') };
  }
}

export function isMark(value: unknown): value is Mark {
  const { events, digest } = (value ?? {}) as Partial<Mark>;
  return Number.isSafeInteger(events) && events! >= 0 && typeof digest === 'string' && /^[0-9a-f]{64}$/.test(digest);
}
