import {
  evolve,
  evolveDetails,
  NO_DETAILS,
  operationUuid,
  Refusal,
  type History,
  type OperationFact,
  type Recorded,
  type Tip,
} from '@outlive/domain';
import type { OperationScope } from '@outlive/config';
import type { OpenKey } from './sealing.js';

/** An operation as it was read, with the tip that the next append expects. */
export interface Loaded extends History {
  tip: Tip;
  /** Set when it has a data subject. */
  key?: OpenKey;
}

export function advance(
  id: string,
  before: Loaded | null,
  event: Recorded<OperationFact>,
  hash: string,
  key?: OpenKey,
): Loaded {
  const operation = evolve(id, before?.operation ?? null, event);
  const namesOutcome = operation.outcome !== (before?.operation.outcome ?? null);
  const details = evolveDetails(before?.details ?? NO_DETAILS, event, namesOutcome);
  return { operation, details, tip: { revision: event.revision, hash }, key: before?.key ?? key };
}

export function scopeOf({ operation: { id, proposal }, details: { params } }: History): OperationScope {
  if (params === null)
    throw new Refusal('invalid_state', `The params of ${id} have been erased, or their key is missing.`, id);
  return { params, operation: { id, uuid: operationUuid(id), action: proposal.action, key: proposal.key } };
}
