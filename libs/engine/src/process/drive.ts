import { NEW_ROUND, nextStep, nextStepWhenErased, standing, SYSTEM, type OperationFact } from '@outlive/domain';
import { completeLinks } from '../links.js';
import { momentOf, type Services } from '../services.js';
import type { Loaded } from '../store/loaded.js';
import { CONFLICT } from '../store/store.js';
import { isOutOfSight, reopenSubject } from '../store/subjects.js';
import { draftAttempt, sendAttempt, type Attempt } from './attempt.js';
import { clear, withStateForApprover } from './clearance.js';
import { guardRestore, lookUp } from './evidence.js';

/** In one go. An operation that needs more goes to the back of the queue. */
const MAX_STEPS = 12;

/** Where an operation came to rest, and when to look at it again (null: not before its next event). */
export interface Rest {
  loaded: Loaded;
  until: number | null;
  behind?: string;
}

export interface Sending {
  /** Runs an attempt from its commit to its recorded answer; shutdown waits for it. */
  track<T>(attempt: Promise<T>): Promise<T>;
  readonly stopping: boolean;
}

/** Commits and sends. Whoever loses the append sends nothing. */
async function commitAndSend(services: Services, commit: Promise<boolean>, attempt: Attempt): Promise<Loaded> {
  return (await commit) ? sendAttempt(services, attempt) : services.store.load(attempt.loaded.operation.id);
}

/** The append that escalated it may have stopped before it reached the subject's stream. */
function repairSubject({ store }: Services, { operation }: Loaded): Promise<void> {
  return store.decide(async () => {
    if (!(await isOutOfSight(store, operation))) return;
    const draft = store.draft();
    await reopenSubject(store, draft, operation);
    return (await store.commit(draft)) ? undefined : CONFLICT;
  });
}

/** Asks the domain for the next step and performs it, until the operation has to wait. */
export async function drive(services: Services, sending: Sending, start: Loaded): Promise<Rest> {
  const { store, catalogue, runtime } = services;
  const { id } = start.operation;
  let loaded = start;
  let round = NEW_ROUND;
  let attempts = loaded.operation.attempts.length;
  const append = async (facts: OperationFact[]): Promise<Loaded> => {
    const draft = store.draft();
    const changed = draft.extend(loaded, facts, SYSTEM);
    return (await store.commit(draft)) ? changed : store.load(id);
  };

  for (let steps = 0; steps < MAX_STEPS && !sending.stopping; steps++) {
    const { next } = standing(loaded.operation);
    if (next === 'continue' || next === 'stop') return { loaded, until: null };
    const access = await services.access.current();
    loaded = await guardRestore(services, loaded, access);
    if (steps === 0 && loaded.operation.escalation) await repairSubject(services, loaded);
    if (loaded.operation.attempts.length !== attempts)
      [round, attempts] = [NEW_ROUND, loaded.operation.attempts.length];
    const known = await catalogue.recoveryOf(loaded.operation);
    const step = (loaded.key?.isErased ? nextStepWhenErased : nextStep)(
      loaded.operation,
      known.terms,
      round,
      momentOf(services),
    );
    switch (step.do) {
      case 'rest':
        return { loaded, until: null };
      case 'wait':
        return { loaded, until: step.until };
      case 'append':
        loaded = await append(step.facts);
        break;
      case 'link':
        loaded = (await completeLinks(services, id)).loaded;
        if (standing(loaded.operation).status === 'proposed') return { loaded, until: null };
        break;
      case 'look': {
        const result = await lookUp(services, loaded, known);
        loaded = result.loaded;
        round = { ...round, lookup: { problem: result.problem } };
        break;
      }
      case 'attempt': {
        const clearance = await clear(services, loaded, known.terms, access);
        if (sending.stopping) break;
        if (clearance.is === 'cleared') {
          const draft = store.draft();
          const attempt = draftAttempt(services, draft, loaded, clearance);
          loaded = await sending.track(commitAndSend(services, store.commit(draft), attempt));
        } else if (standing(loaded.operation).effect !== 'none') {
          // An effect is still possible: send nothing, record nothing, and keep looking.
          round = { ...round, held: true };
        } else if (clearance.is === 'stopped') {
          loaded = await append([await withStateForApprover(services, loaded, clearance.fact)]);
        } else {
          return { loaded, until: clearance.until, behind: clearance.behind };
        }
      }
    }
  }
  return { loaded, until: runtime.now() };
}
