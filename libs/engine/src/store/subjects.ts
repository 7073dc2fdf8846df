import {
  NO_STREAM,
  standing,
  streams,
  SYSTEM,
  type Neighbour,
  type Operation,
  type SubjectFact,
  type Tip,
} from '@outlive/domain';
import type { Draft } from './draft.js';
import type { Store } from './store.js';

export interface SubjectReading {
  stream: string;
  tip: Tip;
  neighbours: Neighbour[];
  lastConfirmed: number | undefined;
}

/** The other operations that can still matter on a subject, however long its history. */
export async function readSubject(store: Store, hash: string, self: string | null): Promise<SubjectReading> {
  const stream = streams.subject(hash);
  let entry = await store.readOne<SubjectFact>(stream);
  const reading: SubjectReading = { stream, tip: entry ?? NO_STREAM, neighbours: [], lastConfirmed: undefined };
  let isLastEntry = true;
  while (entry) {
    const operation = entry.data.operation === self ? null : (await store.load(entry.data.operation)).operation;
    const isConfirmed = operation !== null && standing(operation).status === 'confirmed';
    if (operation) reading.neighbours.push({ operation, isLastEntry: isLastEntry && entry.type === 'attempted' });
    if (isConfirmed) reading.lastConfirmed ??= entry.revision;
    if (entry.type === 'attempted') isLastEntry = false;
    const earlier: number =
      entry.type === 'reopened' ? entry.revision - 1 : isConfirmed ? -1 : (entry.data.lastConfirmed ?? -1);
    entry = earlier < 0 ? undefined : await store.readOne<SubjectFact>(stream, earlier);
  }
  return reading;
}

/** Under the revision that was read before the preconditions were checked: that is the guarantee. */
export function takeSubject(draft: Draft, { stream, tip, lastConfirmed }: SubjectReading, operation: string): void {
  const attempted: SubjectFact = { type: 'attempted', data: { operation, lastConfirmed } };
  draft.add(stream, tip, [attempted], SYSTEM);
}

/** Puts an operation whose effect has become possible again in the way of later ones, and of one that is about to leave. */
export async function reopenSubject(store: Store, draft: Draft, { id, proposal }: Operation): Promise<void> {
  if (proposal.subject === undefined) return;
  const stream = streams.subject(proposal.subject);
  const reopened: SubjectFact = { type: 'reopened', data: { operation: id } };
  draft.add(stream, (await store.readOne(stream)) ?? NO_STREAM, [reopened], SYSTEM);
}

/** Whether later operations on its subject would not see it. */
export async function isOutOfSight(store: Store, { id, proposal }: Operation): Promise<boolean> {
  if (proposal.subject === undefined) return false;
  return (await readSubject(store, proposal.subject, null)).neighbours.every(({ operation }) => operation.id !== id);
}
