import { requireAction, rule } from '@outlive/access';
import type { OperationScope } from '@outlive/config';
import {
  allowance,
  canonical,
  dataSubjectHash,
  denial,
  guaranteeOf,
  judgeSubject,
  readTraceparent,
  Refusal,
  sha256,
  standing,
  streams,
  subjectHash,
  SYSTEM,
  tighten,
  type Context,
  type Definition,
  type JsonObject,
  type Operation,
  type Principal,
  type Proposal,
  type Request,
  type Ruling,
} from '@outlive/domain';
import type { RunningAction } from '../catalogue.js';
import type { Engine } from '../engine.js';
import { completeLinks, planLinks, type Attachment } from '../links.js';
import { draftAttempt } from '../process/attempt.js';
import { isPaused } from '../process/clearance.js';
import { NO_BUDGETS } from '../store/budgets.js';
import { enrol } from '../store/data-keys.js';
import type { Loaded } from '../store/loaded.js';
import { accepted, CONFLICT } from '../store/store.js';
import { readSubject } from '../store/subjects.js';
import { attachmentOf } from './attachment.js';
import { inherit, leaveNote } from './inherit.js';

export interface ProposalInput {
  action: string;
  key?: string;
  params: JsonObject;
  work?: string;
  lease?: number;
  compensates?: string;
  after?: string;
  supersedes?: string;
  reason?: string;
  context?: Context;
  definition?: Definition;
  /** As the caller sent it. */
  traceparent?: string;
}

/** A proposal whose params are valid, with its identity and its exact request. */
export interface Admission {
  principal: Principal;
  input: ProposalInput;
  running: RunningAction;
  scope: OperationScope;
  request: Request;
}

interface Admitted {
  created: boolean;
  loaded: Loaded;
}

/** What a round returns when a person will be asked, and the provider has not yet been asked what to show them. */
const NEEDS_STATE = Symbol('needs state');

/** Records a new operation, or hands over the one that already has its identity. */
export async function admit(engine: Engine, admission: Admission): Promise<Admitted> {
  const { store, catalogue, config, runtime, processes } = engine;
  const { principal, input, running, scope, request } = admission;
  const { id } = scope.operation;
  const { definition } = running.action;
  const subjectText = running.contract.subject
    ? await askForSubject(engine, admission)
    : (running.action.subject(scope) ?? undefined);
  const hash = subjectText === undefined ? undefined : subjectHash(config.namespace, subjectText);
  const dataSubject = running.action.dataSubject(scope);
  const owner = dataSubject === null ? null : dataSubjectHash(config.namespace, dataSubject);
  const byPolicy = rule(running.action, scope, principal, input.after !== undefined);
  if (!catalogue.isStored(running)) await catalogue.ensureStored(running);
  let state: JsonObject | null | undefined;
  let proposedEventId: string | undefined;

  const round = async (): Promise<Admitted | typeof CONFLICT | typeof NEEDS_STATE> => {
    const [existing, access, subject] = await Promise.all([
      store.find(id),
      engine.access.current(),
      hash === undefined ? null : readSubject(store, hash, id),
    ]);
    if (existing) return resume(engine, admission, existing, proposedEventId);

    await checkNamed(engine, admission);
    const attachTo =
      (input.work ?? input.supersedes) === undefined ? undefined : await attachmentOf(engine, principal, input);
    const links = accepted(await planLinks(engine, { ...input, id, by: principal.id, attachTo }));
    const neighbours = subject?.neighbours.filter(({ operation }) => operation.id !== input.supersedes) ?? [];
    const verdict = judgeSubject(neighbours, [input.after, input.compensates], definition.repeatWindow, runtime.now());
    if (verdict.is === 'taken') throw await refuseSubject(engine, admission, verdict.by);
    const budgets = definition.budgets ? await engine.budgets.weigh(running.action, scope, principal) : NO_BUDGETS;
    const ruling = budgets.isOver ? tighten(byPolicy, 'require_approval', 'over_budget') : byPolicy;
    if (ruling.then === 'require_approval' && running.contract.preflight && state === undefined) return NEEDS_STATE;
    const sealing = owner === null ? undefined : await store.keys.obtain(owner);

    const draft = store.draft();
    const data = proposalOf(admission, ruling, {
      subject: hash,
      era: access.era,
      work: attachTo,
      dataKey: sealing?.key.id,
    });
    const payload = {
      params: input.params,
      request,
      subject: subjectText,
      context: input.context,
      state: state ?? undefined,
      detail: input.reason,
    };
    if (sealing) enrol(draft, sealing, id);
    let loaded = draft.begin(id, { type: 'proposed', data, payload }, principal.id, sealing?.key);
    proposedEventId = draft.writes.at(-1)?.events[0]?.id;
    if (ruling.then === 'deny') loaded = draft.extend(loaded, [denial(ruling)], SYSTEM);
    else links(draft);
    if (ruling.then === 'allow') loaded = draft.extend(loaded, [allowance(ruling, data.requestHash)], SYSTEM);

    // Every check that an attempt needs has just been made, unless the provider must be asked first.
    const isClear =
      ruling.then === 'allow' &&
      verdict.is === 'free' &&
      !running.contract.preflight &&
      !isPaused(access, loaded.operation);
    if (isClear && processes.reserve(id, data.provider)) {
      const attempt = draftAttempt(engine, draft, loaded, {
        is: 'cleared',
        running,
        scope,
        authority: 'policy',
        subject,
        budgets: budgets.entries,
        state: null,
        at: draft.at,
      });
      return (await processes.launch(draft, attempt)) ? { created: true, loaded: attempt.loaded } : CONFLICT;
    }
    return (await store.commit(draft)) ? { created: true, loaded } : CONFLICT;
  };

  // Proposals that write one stream would only knock each other out. None holds its turn while it waits for a provider.
  const shared = definition.budgets
    ? `budgets ${input.action}`
    : ((input.work && `work ${input.work}`) ?? (owner && `owner ${owner}`));
  return store.decide(async () => {
    const result = await (shared ? engine.turns.take(shared, round) : round());
    if (result !== NEEDS_STATE) return result;
    state = await stateForApprover(engine, admission);
    return CONFLICT;
  });
}

/** Only for a new operation: a repeat must be answered while the provider is down. */
async function askForSubject({ store, lanes }: Engine, { running, scope }: Admission): Promise<string | undefined> {
  if (await store.find(scope.operation.id)) return undefined;
  const lane = lanes.of(running.action.definition.provider.name);
  return lane.within(() => lane.pace().then(() => running.contract.subject?.(scope)));
}

function proposalOf(
  { principal, input, running, scope, request }: Admission,
  ruling: Ruling,
  { subject, era, work, dataKey }: { subject?: string; era: number; work?: Attachment; dataKey?: string },
): Proposal {
  return {
    action: input.action,
    key: scope.operation.key,
    actionHash: running.action.hash,
    provider: running.action.definition.provider.name,
    guarantee: guaranteeOf(running.terms),
    requestHash: `sha256:${sha256(canonical(request))}`,
    roles: principal.roles,
    signedIn: principal.groups && true,
    asks: ruling.then === 'require_approval' ? (ruling.tightenedBy ?? 'policy') : undefined,
    subject,
    work: work && {
      id: work.current.work.id,
      lease: work.lease,
      revision: work.current.revision,
      inherited: work.inherited,
    },
    definition: work?.current.work.definition ?? input.definition,
    after: input.after,
    supersedes: input.supersedes,
    compensates: input.compensates,
    dataKey,
    traceparent: readTraceparent(input.traceparent),
    era: era || undefined,
  };
}

/** The operation exists: it is somebody's earlier proposal, or this very one, of whose append only a part was written. */
async function resume(
  engine: Engine,
  { principal, input }: Admission,
  existing: Loaded,
  proposedEventId?: string,
): Promise<Admitted> {
  const { id } = existing.operation;
  const created =
    proposedEventId !== undefined && proposedEventId === (await engine.store.readOne(streams.operation(id), 0))?.id;
  const inherited = created ? existing : await inherit(engine, existing, principal, input);
  const { loaded, refusal } = inherited.operation.unlinked
    ? await completeLinks(engine, id)
    : { loaded: inherited, refusal: null };
  if (refusal) throw refusal;
  if (created) engine.processes.react(loaded);
  return { created, loaded };
}

async function checkNamed({ store, catalogue }: Engine, { principal, input, running }: Admission): Promise<void> {
  if (input.after !== undefined) await store.load(input.after);
  if (input.supersedes !== undefined)
    requireAction(principal, (await store.load(input.supersedes)).operation.proposal.action);
  const target = input.compensates === undefined ? null : await store.load(input.compensates);
  running.contract.checkUndone?.(input.params, target && target.details.params);
  if (!target) return;
  const { name, compensation } = (await catalogue.governing(target.operation)).definition;
  if (compensation !== input.action) {
    throw new Refusal(
      'invalid_params',
      `The action ${name} ${compensation ? `is compensated by ${compensation} alone` : 'declares no compensation'}.`,
    );
  }
}

async function refuseSubject(
  engine: Engine,
  { principal, input, scope }: Admission,
  earlier: Operation,
): Promise<Refusal> {
  const payload = { context: input.context, key: scope.operation.key };
  await leaveNote(engine, await engine.store.load(earlier.id), principal.id, {
    type: 'noted',
    data: { kind: 'subject_conflict' },
    payload,
  });
  return new Refusal(
    'subject_conflict',
    `${earlier.id} is ${standing(earlier).status} on the same subject. If it is what you meant, carry on with it. ` +
      'Only if a further effect is really wanted, propose again with `after` set to its id.',
    earlier.id,
  );
}

async function stateForApprover({ lanes }: Engine, { running, scope }: Admission): Promise<JsonObject | null> {
  const { preflight } = running.contract;
  if (!preflight) return null;
  const lane = lanes.of(running.action.definition.provider.name);
  const found = await lane.within(() => lane.pace().then(() => preflight.read(scope)));
  return found.readable ? found.state : null;
}
