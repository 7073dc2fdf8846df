import { rule, type Directory } from '@outlive/access';
import type { OperationScope } from '@outlive/config';
import {
  backoffByAge,
  currentAuthority,
  failedPrecondition,
  judgeSubject,
  keyCovers,
  nothingToUndo,
  Refusal,
  sameJson,
  standing,
  strictestTerms,
  tighten,
  type Access,
  type Authority,
  type BlockReason,
  type History,
  type JsonObject,
  type Operation,
  type OperationFact,
  type Terms,
} from '@outlive/domain';
import type { RunningAction } from '../catalogue.js';
import { momentOf, type Services } from '../services.js';
import type { BudgetEntry } from '../store/budgets.js';
import { scopeOf, type Loaded } from '../store/loaded.js';
import { readSubject, type SubjectReading } from '../store/subjects.js';

/** Everything that an attempt needs, found just now. */
export interface Cleared {
  is: 'cleared';
  running: RunningAction;
  scope: OperationScope;
  authority: 'policy' | string[];
  subject: SubjectReading | null;
  budgets: BudgetEntry[];
  state: JsonObject | null;
  /** When it was all true. The deadline counts from then, so a process that freezes after the checks sends nothing. */
  at: number;
}

/** `behind` is the operation whose end it waits for. */
type Delayed = { is: 'delayed'; until: number; behind?: string };
/** The fact applies only while no effect is possible. */
type Stopped = { is: 'stopped'; fact: OperationFact };

/** How often a wait that spends no events is checked, should no wake-up reach it. */
const RECHECK = { min: 250, max: 60_000 };

export function isPaused(access: Access, { proposedBy, proposal }: Operation): boolean {
  return access.pauseOver({ principal: proposedBy, action: proposal.action, provider: proposal.provider }) !== null;
}

/** Why this configuration cannot send the very bytes that were authorized; null when it can. */
export function renderingProblem(running: RunningAction | undefined, history: History): string | null {
  const { proposal } = history.operation;
  if (!running) return `The action ${proposal.action} is not configured.`;
  if (running.action.definition.provider.name !== proposal.provider) return 'The action now has another provider.';
  try {
    const isSame = sameJson(running.contract.render(scopeOf(history)), history.details.request);
    return isSame ? null : 'The action now renders another request.';
  } catch (error) {
    if (error instanceof Refusal) return `The action can no longer render it: ${error.message}`;
    throw error;
  }
}

export function authorityNow(
  directory: Directory,
  { action }: RunningAction,
  history: History,
  access: Access,
  now: number,
  isOverBudget = false,
): Authority {
  const { operation } = history;
  const byPolicy = rule(action, scopeOf(history), directory.proposerOf(operation), operation.after !== null);
  const ruling = isOverBudget ? tighten(byPolicy, 'require_approval', 'over_budget') : byPolicy;
  return currentAuthority(operation, ruling, directory.rightsOver(operation, ruling, access), now);
}

async function checkTarget({ store }: Services, target: string): Promise<Stopped | null> {
  const fact = nothingToUndo((await store.load(target)).operation);
  return fact && { is: 'stopped', fact };
}

/** The checks before every attempt: pauses, the bytes, policy and approval, the subject, and the preconditions. */
export async function clear(
  services: Services,
  loaded: Loaded,
  stored: Terms,
  access: Access,
): Promise<Cleared | Delayed | Stopped> {
  const { catalogue, directory, lanes, runtime, store, config } = services;
  const { operation } = loaded;
  const { proposal } = operation;
  const delayed = (range = RECHECK, behind?: string): Delayed => {
    const now = runtime.now();
    return { is: 'delayed', until: now + backoffByAge(range, now - operation.movedAt, runtime.random()), behind };
  };
  // Another replica, or a moment's patience, may do better; time spent waiting for other things does not count.
  const stalled = (reason: BlockReason, detail: string, range: Terms['backoff'], since = 0): Delayed | Stopped => {
    const stallsAt =
      Math.max(operation.movedAt, operation.notBefore ?? 0, access.lastLiftedAt, services.startedAt, since) +
      config.stallAfter;
    if (runtime.now() >= stallsAt)
      return { is: 'stopped', fact: { type: 'blocked', data: { reason }, payload: { detail } } };
    return { is: 'delayed', until: Math.min(stallsAt, delayed(range).until) };
  };

  if (isPaused(access, operation)) return delayed();
  const running = catalogue.running.get(proposal.action);
  const problem = renderingProblem(running, loaded);
  if (!running || problem)
    return stalled('contract_changed', problem ?? '', { min: 50, max: Math.max(50, config.stallAfter / 50) });
  await catalogue.ensureStored(running);
  let authority = authorityNow(directory, running, loaded, access, runtime.now());
  if (authority.holds === false) return { is: 'stopped', fact: authority.fact };

  const subject = proposal.subject === undefined ? null : await readSubject(store, proposal.subject, operation.id);
  const named = [operation.after, proposal.compensates];
  const verdict = judgeSubject(subject?.neighbours ?? [], named, running.action.definition.repeatWindow, runtime.now());
  // Ahead of the subject's verdict, where an escalated target would only keep it waiting.
  const unfit = proposal.compensates && (await checkTarget(services, proposal.compensates));
  if (unfit) return unfit;
  if (verdict.is === 'busy') return delayed({ min: 25, max: RECHECK.max }, verdict.by.id);
  if (verdict.is === 'taken') {
    return {
      is: 'stopped',
      fact: { type: 'blocked', data: { reason: 'subject_conflict', conflictsWith: verdict.by.id } },
    };
  }

  const scope = scopeOf(loaded);
  const { preflight } = running.contract;
  const lane = lanes.of(proposal.provider);
  const untilUp = (): Delayed | null => {
    const now = runtime.now();
    return lane.readyAt(now) > now ? { is: 'delayed', until: lane.readyAt(now) } : null;
  };
  if (preflight || !untilUp()) await lane.pace(preflight ? 2 : 1);
  let state: JsonObject | null = null;
  if (preflight) {
    const found = await preflight.read(scope);
    const freedAt = subject?.neighbours[0]?.operation.movedAt;
    if (!found.readable) return stalled('preflight_unavailable', found.detail, running.terms.backoff, freedAt);
    const fact = failedPrecondition(loaded, found, preflight.unchanged);
    if (fact) return { is: 'stopped', fact };
    state = found.state;
  }

  const budgets = await services.budgets.weigh(running.action, scope, directory.proposerOf(operation));

  // The reads above take time, in which a reversal, a pause, a lost right or an expiry may have come.
  const unfitNow = proposal.compensates && (await checkTarget(services, proposal.compensates));
  if (unfitNow) return unfitNow;
  const latest = await services.access.current();
  if (isPaused(latest, operation) || latest.era > operation.era) return delayed();
  const moment = momentOf(services);
  authority = authorityNow(directory, running, loaded, latest, moment.now, budgets.isOver);
  if (authority.holds === false) return { is: 'stopped', fact: authority.fact };
  const isResend = standing(operation).effect !== 'none';
  if (isResend && !keyCovers(operation, strictestTerms(running.terms, stored), moment)) return delayed();
  return (
    untilUp() ?? {
      is: 'cleared',
      running,
      scope,
      authority: authority.holds,
      subject,
      budgets: budgets.entries,
      state,
      at: moment.now,
    }
  );
}

/** An event that asks for a person's approval shows them the world as it is now. */
export async function withStateForApprover(
  { catalogue, lanes }: Services,
  loaded: Loaded,
  fact: OperationFact,
): Promise<OperationFact> {
  const preflight = catalogue.running.get(loaded.operation.proposal.action)?.contract.preflight;
  const asks = fact.type === 'revoked' || (fact.type === 'blocked' && fact.data.reason === 'subject_conflict');
  if (!asks || !preflight) return fact;
  await lanes.of(loaded.operation.proposal.provider).pace();
  const found = await preflight.read(scopeOf(loaded));
  return found.readable ? { ...fact, payload: { ...fact.payload, state: found.state } } : fact;
}
