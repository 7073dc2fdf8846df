import { Refusal } from '../refusal.js';
import type { Cancelled, Denied, Noted, Retried, Revoked, Superseded } from './events.js';
import { isOpen, standing } from './standing.js';
import { isDisputed, type Operation } from './state.js';

function wrongStatus(operation: Operation, rule: string): Refusal {
  return new Refusal('invalid_state', `${rule}, and this one is ${standing(operation).status}.`, operation.id);
}

function unlessHarmless(operation: Operation, verb: string): Refusal | null {
  const { effect } = standing(operation);
  if (effect === 'none') return null;
  const advice = effect === 'committed' ? 'It has had its effect' : 'It may have had its effect; wait until it settles';
  return new Refusal('effect_possible', `${operation.id} cannot be ${verb}. ${advice}.`, operation.id);
}

export function deny(operation: Operation, detail: string): Denied[] | Refusal {
  const { status } = standing(operation);
  if (status === 'denied') return [];
  if (status !== 'proposed' && status !== 'blocked')
    return wrongStatus(operation, 'Only a proposed or blocked operation can be denied');
  return [{ type: 'denied', data: { by: 'person' }, payload: { detail } }];
}

export function revoke(operation: Operation, detail: string): Revoked[] | Refusal {
  if (!isOpen(operation)) return wrongStatus(operation, 'Only an open operation can be revoked');
  const isRepeat = operation.revoked === 'revoked' && operation.heldAt === operation.revision;
  return isRepeat ? [] : [{ type: 'revoked', data: { reason: 'revoked' }, payload: { detail } }];
}

export function cancel(operation: Operation, detail: string): Cancelled[] | Refusal {
  const refusal = unlessHarmless(operation, 'cancelled');
  if (refusal) return refusal;
  if (standing(operation).status === 'cancelled') return [];
  if (!isOpen(operation)) return wrongStatus(operation, 'Only an open operation can be cancelled');
  return [{ type: 'cancelled', data: {}, payload: { detail } }];
}

export function retry(operation: Operation, detail: string): Retried[] | Refusal {
  const { status } = standing(operation);
  if (status !== 'blocked' && status !== 'escalated')
    return wrongStatus(operation, 'Only a blocked or escalated operation can be retried');
  if (isDisputed(operation)) {
    return new Refusal(
      'invalid_state',
      `Only resolve clears a ${operation.escalation}. Check the provider, and say what happened.`,
      operation.id,
    );
  }
  return [{ type: 'retried', data: {}, payload: { detail } }];
}

export function supersede(predecessor: Operation, by: string, detail?: string): Superseded[] | Refusal {
  const { supersededBy } = predecessor;
  if (supersededBy === by) return [];
  if (supersededBy !== null) {
    return new Refusal('invalid_state', `${predecessor.id} already has the successor ${supersededBy}.`, supersededBy);
  }
  return unlessHarmless(predecessor, 'superseded') ?? [{ type: 'superseded', data: { by }, payload: { detail } }];
}

/** `rival` is the compensation that `target` already names, if any. A successor may take its place. */
export function compensate(
  target: Operation,
  rival: Operation | null,
  by: { id: string; supersedes?: string },
): Noted[] | Refusal {
  if (target.compensatedBy === by.id) return [];
  if (standing(target).status !== 'confirmed')
    return wrongStatus(target, 'Only a confirmed operation can be compensated');
  if (rival && rival.id !== by.supersedes && standing(rival).next !== 'stop') {
    return new Refusal('invalid_state', `${target.id} already has the compensation ${rival.id}.`, rival.id);
  }
  return [{ type: 'noted', data: { kind: 'compensation', operation: by.id } }];
}
