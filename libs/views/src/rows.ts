import {
  canonical,
  dataKeyOfStream,
  decode,
  dueAt,
  isPossible,
  isWorkStream,
  providerIdOf,
  sha256,
  standing,
  type Context,
  type LeaseFact,
  type Operation,
} from '@outlive/domain';
import type { Position, PositionedEvent } from '@outlive/journal';
import type { OperationRow, WorkRow } from './view-store.js';

/** Values count as text, since that is how a query string gives them. */
export const hashContext = (context: Context): string[] =>
  Object.entries(context).map(([name, value]) => sha256(canonical([name, String(value)])).slice(0, 16));

export function rowOf(operation: Operation, position: Position, contextHashes: string[]): OperationRow {
  const { id, proposal, proposedBy, revision, createdAt, updatedAt, attempts } = operation;
  const { status, effect, next, reason } = standing(operation);
  return {
    id,
    action: proposal.action,
    provider: proposal.provider,
    key: proposal.key,
    subjectHash: proposal.subject ?? null,
    work: proposal.work?.id ?? null,
    proposedBy,
    providerId: providerIdOf(operation),
    status,
    next,
    reason,
    revision,
    createdAt,
    updatedAt,
    dueAt: dueAt(operation),
    attempts: attempts.length,
    recovered: operation.outcome?.recovered === true,
    repeats: operation.notes.repeats,
    settledAt: next === 'continue' || next === 'stop' ? operation.movedAt : null,
    uncertainSince: effect === 'possible' ? ((attempts.find(isPossible) ?? attempts[0])?.at ?? createdAt) : null,
    contextHashes,
    dataKey: proposal.dataKey,
    position,
  };
}

export function workRowsOf(events: readonly PositionedEvent[]): WorkRow[] {
  return events
    .filter(({ stream, type }) => isWorkStream(stream) && type !== 'attached')
    .map((event) => {
      const { work, ended } = decode<LeaseFact>(event).data;
      return {
        id: work.id,
        status: work.status,
        expiresAt: work.run?.expiresAt ?? null,
        ended: ended?.ended ?? null,
        position: event.position,
      };
    });
}

export const erasedKeysOf = (events: readonly PositionedEvent[]): string[] =>
  events.filter(({ type }) => type === 'erased').flatMap(({ stream }) => dataKeyOfStream(stream) ?? []);
