import { observeAnswer, Refusal, standing, SYSTEM, type Answer, type OperationFact } from '@outlive/domain';
import { sleep } from '../runtime.js';
import { momentOf, type Services } from '../services.js';
import { reserveBudget } from '../store/budgets.js';
import type { Draft } from '../store/draft.js';
import type { Loaded } from '../store/loaded.js';
import { takeSubject } from '../store/subjects.js';
import type { Cleared } from './clearance.js';
import { recordEvidence } from './evidence.js';

/** How long a lease outlasts its attempt's deadline: the time to record the answer. */
const LEASE_GRACE = 1000;
/** How long an answer is held in memory while the journal is down. After that only a lookup can recover it. */
const KEEP_ANSWER_FOR = 3_600_000;

/** An attempt whose `dispatched` is in a draft. It may be sent once, and only after that draft is committed. */
export interface Attempt {
  loaded: Loaded;
  cleared: Cleared;
  /** On the monotonic clock. */
  deadline: number;
}

export function draftAttempt(services: Services, draft: Draft, before: Loaded, cleared: Cleared): Attempt {
  const { runtime, lanes, replica, version } = services;
  const { running, authority, subject, budgets, state } = cleared;
  const { operation } = before;
  const attempt = operation.attempts.length + 1;
  const deadline = cleared.at + running.terms.timeout;
  // Read in this order, a stall between the two clocks can only bring the deadline forward.
  const monotonic = runtime.monotonic();
  const remaining = Math.min(running.terms.timeout, deadline - runtime.now());
  const underKey = standing(operation).effect === 'none' ? undefined : true;
  const charged = budgets.length > 0 ? budgets.map(({ stream }) => stream) : undefined;
  const facts: OperationFact[] = [
    { type: 'leased', data: { replica, epoch: attempt, until: deadline + LEASE_GRACE } },
    {
      type: 'dispatched',
      data: {
        attempt,
        deadline,
        actionHash: running.action.hash,
        authority,
        underKey,
        budgets: charged,
        outlive: version,
      },
      payload: state && { state },
    },
  ];
  lanes.of(operation.proposal.provider).admit(running.terms, draft.at);
  for (const entry of budgets) reserveBudget(draft, entry, operation.id, attempt);
  if (subject) takeSubject(draft, subject, operation.id);
  return { loaded: draft.extend(before, facts, SYSTEM), cleared, deadline: monotonic + remaining };
}

export async function sendAttempt(services: Services, { loaded, cleared, deadline }: Attempt): Promise<Loaded> {
  const { running, scope } = cleared;
  const { request } = loaded.details;
  if (!request) throw new Error(`${loaded.operation.id} has no request to send.`);
  const startedAt = services.runtime.now();
  const answer = await running.contract.send(request, scope, deadline);
  services.calls.next({ kind: 'attempt', operation: loaded.operation, startedAt, method: request.method, answer });

  const { provider } = loaded.operation.proposal;
  const lane = services.lanes.of(provider);
  if (answer.unreachable) lane.foundDown(running.terms, services.runtime.now());
  else if (lane.foundUp()) wakeWaiting(services, provider);
  return recordAnswer(services, loaded, cleared, answer);
}

/** A wake-up that fails only costs time: every wait is checked again by itself. */
export function wakeWaiting({ dueWork, runtime, log }: Services, provider: string | null): void {
  dueWork
    .wake(provider, runtime.now())
    .catch((error: unknown) => log.warn({ err: error }, 'waiting operations were not woken'));
}

async function recordAnswer(services: Services, loaded: Loaded, { running }: Cleared, answer: Answer): Promise<Loaded> {
  const { runtime, log } = services;
  const number = loaded.operation.attempts.length;
  const giveUpAt = runtime.monotonic() + KEEP_ANSWER_FOR;
  for (let tries = 0; ; tries++) {
    try {
      return await recordEvidence(services, loaded, (operation) =>
        observeAnswer(operation, number, answer, running.terms, momentOf(services)),
      );
    } catch (error) {
      if (!(error instanceof Refusal) || runtime.monotonic() > giveUpAt) throw error;
      const { finding, providerId } = answer;
      if (tries === 0)
        log.error(
          { operation: loaded.operation.id, finding, providerId, cause: error.message },
          'an answer waits for the journal',
        );
      await sleep(runtime, Math.min(100 * 2 ** tries, 1000));
    }
  }
}
