import { Refusal } from '../refusal.js';
import type { Answer, ProviderRecord, Terms } from '../terms.js';
import { backoff } from './backoff.js';
import type { Escalated, Observed, OperationFact } from './events.js';
import { standing } from './standing.js';
import {
  hadNoEffect,
  isPossible,
  neverArrived,
  stands,
  type Attempt,
  type KnownRecord,
  type Operation,
} from './state.js';

/** The wall clock, how far another replica's may differ, and a number in [0, 1) for jitter. */
export interface Moment {
  now: number;
  clockSkew: number;
  chance: number;
}

const numbers = (attempts: readonly Attempt[]): number[] => attempts.map(({ number }) => number);

const DUPLICATE: Escalated = {
  type: 'escalated',
  data: { reason: 'duplicate_effect' },
  payload: { detail: 'The provider has more than one record for this operation.' },
};
const PARTIAL: Escalated = {
  type: 'escalated',
  data: { reason: 'duplicate_effect', partial: true },
  payload: { detail: 'Some of the records that the provider has for this operation have failed.' },
};
const CONTRADICTION: Escalated = {
  type: 'escalated',
  data: { reason: 'contradiction' },
  payload: { detail: 'The provider shows an effect that had been ruled out.' },
};

/** Whether an effect that the provider now shows is a second one, or one that had been ruled out. */
function dispute(operation: Operation, providerId: string | null, wasRuledOut: boolean): Escalated[] {
  const effects = operation.records.filter(stands);
  if (providerId !== null && effects.some(({ id }) => id === providerId)) return [];
  if (providerId !== null && effects.some(({ id }) => id !== null)) return [DUPLICATE];
  if (!wasRuledOut) return [];
  return [effects.length > 0 ? DUPLICATE : CONTRADICTION];
}

/** A response speaks for its own attempt only, and is kept however late it comes. */
export function observeAnswer(
  operation: Operation,
  number: number,
  answer: Answer,
  terms: Terms,
  moment: Moment,
): OperationFact[] {
  const attempt = operation.attempts[number - 1];
  if (!attempt || attempt.answered) return [];
  const { source, finding, providerId } = answer;
  const isNews = attempt.finding === null || (attempt.finding === 'unknown' && finding !== 'unknown');
  if (source === 'transport' && !isNews) return [];

  const data: Observed['data'] = { attempts: [number], source, finding, providerId: providerId ?? undefined };
  const payload = {
    response: answer.evidence ?? undefined,
    detail: answer.detail ?? undefined,
    pollUrl: answer.pollUrl,
  };
  const observed: Observed = { type: 'observed', data, payload };
  if (finding !== 'committed' && finding !== 'failed') {
    // A provider that answers again is not kept waiting for the attempts that its outage used up.
    const unsent = source === 'transport' ? 0 : operation.attempts.slice(0, number - 1).filter(neverArrived).length;
    const wait = backoff(terms, number - unsent, moment.chance, moment.now - operation.attempts[0]!.at);
    data.notBefore = moment.now + Math.max(answer.retryAfter ?? 0, wait);
  }
  if (finding !== 'committed' && finding !== 'pending') return [observed];

  // A slow "accepted" for a record whose end a lookup has since seen, or that an operator saw pending and overruled.
  const isPast = (known: KnownRecord): boolean =>
    known.finding !== 'pending' || (known.overruled && hadNoEffect(attempt));
  const hasEnded = operation.records.some((known) => known.id === providerId && isPast(known));
  if (finding === 'pending' && providerId !== null && hasEnded) {
    data.outdated = true;
    return [observed];
  }
  const isOnlyCandidate = operation.attempts.every((other) => other === attempt || hadNoEffect(other));
  data.recovered = answer.replayed ?? (isOnlyCandidate ? false : undefined);
  // If this attempt made the known effect after all, a later one that never answered may have made another.
  const isUnaccounted = (other: Attempt): boolean => other.number > number && !hadNoEffect(other) && !other.answered;
  const disputed = dispute(operation, providerId, hadNoEffect(attempt));
  const isMiscredited = disputed.length === 0 && hadNoEffect(attempt) && operation.attempts.some(isUnaccounted);
  return [observed, ...(isMiscredited ? [CONTRADICTION] : disputed)];
}

/** The sender's lease ran out in silence: it died, or is frozen. */
export function observeSilence(operation: Operation): Observed {
  const silent = operation.attempts.filter(({ finding }) => finding === null);
  const sender = silent.at(-1)?.claim ? 'worker that claimed' : 'replica that sent';
  const payload = { detail: `The ${sender} it did not report back.` };
  return { type: 'observed', data: { attempts: numbers(silent), source: 'transport', finding: 'unknown' }, payload };
}

/** A complete lookup. It speaks only for the attempts that the operation had when it began. */
export interface Lookup {
  began: { at: number; revision: number; attempts: number };
  records: readonly ProviderRecord[];
  /** Null when finding nothing proves nothing. */
  authoritativeAfter: number | null;
}

/** When a lookup that finds nothing must have begun, to prove that nothing will ever be there. */
export const absenceProvableAt = (
  attempts: readonly Attempt[],
  authoritativeAfter: number,
  clockSkew: number,
): number => Math.max(...attempts.map(({ deadline }) => deadline)) + authoritativeAfter + clockSkew + 1;

/** A lookup that tells nothing new yields nothing. */
export function observeLookup(operation: Operation, lookup: Lookup, clockSkew: number): OperationFact[] {
  const covered = operation.attempts.slice(0, lookup.began.attempts);
  const isOverruled = ({ id, finding }: ProviderRecord): boolean =>
    finding !== 'committed' && operation.records.some((known) => known.overruled && known.id === id);
  const records = lookup.records.filter((record) => !isOverruled(record));
  if (records.length > 1 || records[0]?.partial) return observeSeveral(operation, covered, records);
  const record = records[0] && identified(operation, records[0]);
  if (!record) return observeNothing(operation, covered, lookup, clockSkew);
  if (record.finding === 'failed') return observeFailure(operation, covered, record, lookup, clockSkew);
  return observeEffect(operation, covered, record, lookup);
}

/** The one record of a lookup that gives no ids is the one already known, though it cannot take a success back. */
function identified({ records }: Operation, record: ProviderRecord): ProviderRecord {
  const known = records.find(stands);
  if (record.id !== null || !known || (record.finding === 'failed' && known.finding === 'committed')) return record;
  return { ...record, id: known.id };
}

function found(
  attempts: readonly Attempt[],
  { id, finding, record, notKept }: ProviderRecord,
  recovered?: boolean,
): Observed {
  const data = {
    attempts: numbers(attempts),
    source: 'lookup',
    finding,
    providerId: id ?? undefined,
    recovered,
  } as const;
  return {
    type: 'observed',
    data,
    payload: notKept === undefined ? { records: [record] } : { records: [record], notKept },
  };
}

function observeNothing(operation: Operation, covered: Attempt[], lookup: Lookup, clockSkew: number): Observed[] {
  const possible = covered.filter(isPossible);
  if (lookup.authoritativeAfter === null || possible.length === 0) return [];
  // Once the provider has said that it has the request, finding nothing proves nothing.
  if (operation.records.some(stands)) return [];
  if (lookup.began.at < absenceProvableAt(covered, lookup.authoritativeAfter, clockSkew)) return [];
  return [{ type: 'observed', data: { attempts: numbers(possible), source: 'lookup', finding: 'absent' } }];
}

/** Records of different ends are the items of one batch, unless more than one request may have made them. */
function isPartlyDone({ attempts }: Operation, records: readonly ProviderRecord[]): boolean {
  const failed = records.filter(({ finding }) => finding === 'failed').length;
  const requests = attempts.filter(({ finding }) => finding !== 'retryable' && finding !== 'absent').length;
  return records.length === 1 || (requests <= 1 && failed > 0 && failed < records.length);
}

function observeSeveral(operation: Operation, covered: Attempt[], listed: readonly ProviderRecord[]): OperationFact[] {
  // Of the records that share an id, or have none, the fold keeps the last, and that must be the one that shows most of an effect.
  const weight = ({ id, finding }: ProviderRecord): number =>
    id === null || listed.filter((other) => other.id === id).length > 1
      ? ['failed', 'pending', 'committed'].indexOf(finding)
      : 3;
  const records = listed.toSorted((a, b) => weight(a) - weight(b));
  const isKnown = (record: ProviderRecord): boolean =>
    operation.records.some(
      ({ id, finding }) => id === record.id && (finding === record.finding || record.finding === 'pending'),
    );
  const kept = [...new Map(records.map((record) => [record.id, record])).values()];
  if (operation.sawSeveral && kept.every(isKnown)) return [];
  const observed: Observed = {
    type: 'observed',
    data: {
      attempts: numbers(covered.filter(isPossible)),
      source: 'lookup',
      finding: 'unknown',
      records: records.map(({ id, finding }) => ({ id, finding })),
    },
    payload: { records: records.map(({ record }) => record) },
  };
  return [observed, isPartlyDone(operation, records) ? PARTIAL : DUPLICATE];
}

function observeEffect(
  operation: Operation,
  covered: Attempt[],
  record: ProviderRecord,
  { began }: Lookup,
): OperationFact[] {
  const known = operation.records.find(({ id }) => id === record.id);
  const isOvertaken =
    known && record.finding === 'pending' && (known.finding === 'committed' || known.revision > began.revision);
  if (isOvertaken || known?.finding === record.finding) return [];

  const possible = covered.filter((attempt) => !hadNoEffect(attempt));
  const recovered = known?.finding === 'pending' ? (operation.outcome?.recovered ?? undefined) : true;
  const observed = found(possible.length > 0 ? possible : covered.slice(-1), record, recovered);
  const wasRuledOut = known?.overruled === true || operation.attempts.every(hadNoEffect);
  return [observed, ...dispute(operation, record.id, wasRuledOut)];
}

function observeFailure(
  operation: Operation,
  covered: Attempt[],
  record: ProviderRecord,
  { began }: Lookup,
  clockSkew: number,
): Observed[] {
  // Only a lookup begun after a success, naming the same record, takes that success back.
  const outlasts = operation.records.some(
    (known) =>
      stands(known) &&
      (known.finding === 'committed'
        ? known.id !== record.id || known.revision > began.revision
        : (known.id ?? record.id) !== record.id),
  );
  if (outlasts) return [];
  const isInFlight = ({ finding, leaseUntil }: Attempt): boolean =>
    finding === null && began.at <= leaseUntil + clockSkew;
  const attempts = covered.filter((attempt) => !hadNoEffect(attempt) && !isInFlight(attempt));
  return attempts.length > 0 ? [found(attempts, record)] : [];
}

export interface Resolution {
  finding: 'committed' | 'absent' | 'failed';
  reason: string;
  revision: number;
  providerId?: string;
}

/** An operator's word on an escalated operation. */
export function resolve(
  operation: Operation,
  resolution: Resolution,
  { now, clockSkew }: Moment,
): Observed[] | Refusal {
  const { finding, reason, revision } = resolution;
  const { id, attempts } = operation;
  const { status } = standing(operation);
  if (status !== 'escalated') {
    return new Refusal('invalid_state', `Only an escalated operation can be resolved, and this one is ${status}.`, id);
  }
  if (revision < operation.evidenceAt || revision > operation.revision) {
    return new Refusal(
      'stale_revision',
      `There is evidence that revision ${revision} did not show. Read the operation again.`,
      id,
    );
  }
  const committed = operation.records.find((record) => stands(record) && record.finding === 'committed');
  if (finding !== 'committed' && committed) {
    const name = committed.id === null ? 'an effect' : `the record ${committed.id}`;
    return new Refusal(
      'invalid_state',
      `The provider shows ${name} as committed, so the operation cannot be ${finding}.`,
      id,
    );
  }
  const quietAt = Math.max(...attempts.filter(isPossible).map(({ leaseUntil }) => leaseUntil + clockSkew));
  if (finding !== 'committed' && now <= quietAt) {
    const when = new Date(quietAt).toISOString();
    return new Refusal(
      'invalid_state',
      `A request may still be on its way. Check the provider again after ${when}.`,
      id,
    );
  }
  const undecided = attempts.filter((attempt) => !hadNoEffect(attempt));
  const providerId = resolution.providerId ?? (finding === 'committed' ? operation.records.find(stands)?.id : null);
  const data = {
    attempts: numbers(undecided.length > 0 ? undecided : attempts.slice(-1)),
    source: 'operator',
    finding,
    providerId: providerId ?? undefined,
  } as const;
  return [{ type: 'observed', data, payload: { detail: reason } }];
}
