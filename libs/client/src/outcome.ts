import { Failure } from './connection.js';
import type { OutliveError } from './error.js';
import type { Operation } from './types.js';

/** `advice` tells a model what to do next. It is Outlive's own text, and never quotes a provider. */
export type Outcome = { advice: string } & (
  | { /** The effect happened. */ kind: 'confirmed'; operation: Operation }
  | { /** Outlive is still at it. */ kind: 'in_progress'; operation: Operation }
  | { /** No effect so far, and a person must decide. */ kind: 'awaiting_person'; operation: Operation }
  | { /** It ended without effect. */ kind: 'stopped'; operation: Operation }
  | {
      /** The effect may have happened. Without an operation, Outlive itself did not answer. */
      kind: 'unknown';
      operation: Operation | null;
    }
  | {
      /** An earlier operation, given here if the caller may see it, stands in this one's way. */
      kind: 'conflict';
      code: string;
      operation: Operation | null;
    }
  | { /** This call recorded nothing. */ kind: 'refused'; code: string; operation: null }
);

const NOT_ANEW = 'Do not propose it again with another key or other params';

export function outcomeOf(operation: Operation): Outcome {
  const { id, next, effect, status, reason } = operation;
  const standing = reason === null ? status : `${status}, ${reason}`;
  if (next === 'continue') {
    return { kind: 'confirmed', operation, advice: `It is done: ${id} is confirmed. Carry on, and do not repeat it.` };
  }
  if (next === 'stop') {
    const advice = `${id} ended without effect (${standing}). Do not try to get around that; report it.`;
    return { kind: 'stopped', operation, advice };
  }
  if (status === 'unknown' || (next === 'await_person' && effect !== 'none')) {
    const who = next === 'wait' ? 'Outlive is finding out' : 'an operator must settle it';
    const advice = `Whether ${id} had its effect is unknown, and ${who}. ${NOT_ANEW}, and report it as neither done nor failed.`;
    return { kind: 'unknown', operation, advice };
  }
  if (next === 'await_person') {
    const advice = `${id} waits for a person (${standing}), and has had no effect so far. ${NOT_ANEW}; say that it is waiting.`;
    return { kind: 'awaiting_person', operation, advice };
  }
  const advice = `${id} is under way (${standing}), and Outlive will finish it. ${NOT_ANEW}; the same call again shows how it stands.`;
  return { kind: 'in_progress', operation, advice };
}

const CONFLICTS: Record<string, string> = {
  params_conflict: 'This key already names an operation with other params',
  subject_conflict: 'An earlier operation has already acted on the same thing',
  effect_possible: 'The operation that this one would replace may have had its effect',
};

const EARLIER: Record<Operation['effect'], string> = {
  committed: 'Its effect has happened: carry on from that',
  possible: 'Its effect may have happened: wait for it',
  none: 'It has had no effect: report how it stands',
};

const CORRECTABLE = new Set(['invalid_request', 'invalid_params', 'unknown_action', 'too_large']);

export function refusalAdvice({ code, message }: OutliveError): string {
  if (CORRECTABLE.has(code)) return `${message} Nothing was recorded: correct the arguments and call again.`;
  return code === 'unreachable' || code === 'overloaded'
    ? `${message} Only the very same call is safe to repeat.`
    : message;
}

export function unanswered({ message }: OutliveError, operation: Operation | null): Outcome {
  const advice = `${message} The operation may have been carried out. ${NOT_ANEW}; the very same call is safe to repeat.`;
  return { kind: 'unknown', operation, advice };
}

export function outcomeOfFailure(error: OutliveError): Outcome {
  const { code } = error;
  const { operation = null, mayHaveLanded = false } = error instanceof Failure ? error : {};
  const conflict = CONFLICTS[code];
  if (conflict !== undefined || operation) {
    const earlier = operation
      ? `: ${operation.id} (${operation.status}). ${EARLIER[operation.effect]}`
      : '. Report that';
    const advice = `${conflict ?? 'Another operation stands in the way'}${earlier}, and do not try another key or other params. This call sent nothing.`;
    return { kind: 'conflict', code, operation, advice };
  }
  // The refusal of a later try says nothing about an earlier one whose answer was lost.
  if (mayHaveLanded) return unanswered(error, null);
  return { kind: 'refused', code, operation: null, advice: refusalAdvice(error) };
}

/** Unless the id names no operation, a read that fails leaves open what the operation did. */
export function outcomeOfFailedRead(error: OutliveError): Outcome {
  const { code } = error;
  if (code !== 'not_found' && code !== 'invalid_request') return unanswered(error, null);
  return { kind: 'refused', code, operation: null, advice: refusalAdvice(error) };
}
