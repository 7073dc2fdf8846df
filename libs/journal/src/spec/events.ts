import { randomBytes, randomUUID } from 'node:crypto';
import { chain, NO_STREAM, type Fact, type Tip } from '@outlive/domain';
import type { Journal, Position, PositionedEvent, Write } from '../journal.js';

export const newStream = (): string => `operation-op_${randomBytes(16).toString('hex')}`;

export const tipOf = (write: Write): Tip => write.events.at(-1)!;

/** A write of the given facts, or of so many plain ones, after `tip`. */
export function write(stream: string, facts: Fact[] | number = 1, tip: Tip = NO_STREAM): Write {
  const expectedRevision = tip.revision;
  const list = Array.isArray(facts) ? facts : Array.from({ length: facts }, (_, n) => ({ type: 'noted', data: { n } }));
  const stamp = { at: Date.now(), actor: 'agent:test', uuid: randomUUID };
  return { stream, expectedRevision, events: list.map((fact) => (tip = chain(stream, tip, fact, stamp))) };
}

/** Follows until `count` events have come. */
export async function take(journal: Journal, position: Position | null, count: number): Promise<PositionedEvent[]> {
  const events: PositionedEvent[] = [];
  for await (const batch of journal.follow(position, AbortSignal.timeout(20_000))) {
    expect(batch.length).toBeGreaterThan(0);
    events.push(...batch);
    if (events.length >= count) break;
  }
  return events;
}
