import { rule } from '@outlive/access';
import {
  allowance,
  attach,
  attachSuccessor,
  compensate,
  denial,
  standing,
  Refusal,
  streams,
  supersede,
  SYSTEM,
  type CurrentWork,
  type OperationFact,
  type Proposal,
  type Tip,
} from '@outlive/domain';
import { guardRestore } from './process/evidence.js';
import type { Services } from './services.js';
import type { Draft } from './store/draft.js';
import { scopeOf, type Loaded } from './store/loaded.js';
import { CONFLICT } from './store/store.js';
import { isAttached, loadWork } from './store/work.js';

/** Adds to a draft what an operation needs in other streams before it can be authorized. */
export type Links = (draft: Draft) => void;

/** The work as it was read, and the lease to attach under; `inherited` for a person's successor, which needs none. */
export interface Attachment {
  current: CurrentWork;
  tip: Tip;
  lease: number;
  inherited?: true;
}

interface Linked extends Pick<Proposal, 'supersedes' | 'compensates' | 'definition'> {
  id: string;
  /** Unless it has no work, or is attached already. */
  attachTo?: Attachment;
  by: string;
  reason?: string;
}

/** The links that are still missing, in the one order that is safe after any prefix. */
export async function planLinks(services: Services, operation: Linked): Promise<Links | Refusal> {
  const { store } = services;
  const { id, by, supersedes, compensates, reason } = operation;
  const steps: Links[] = [];
  if (operation.attachTo) {
    const { current, tip, lease, inherited } = operation.attachTo;
    const facts = inherited
      ? attachSuccessor(current, operation)
      : attach(current, { ...operation, lease }, services.runtime.now());
    if (facts instanceof Refusal) return facts;
    steps.push((draft) => draft.add(streams.work(current.work.id), tip, facts, by));
  }
  if (supersedes !== undefined) {
    const predecessor = await guardRestore(services, await store.load(supersedes));
    const facts = supersede(predecessor.operation, id, reason);
    if (facts instanceof Refusal) return facts;
    steps.push((draft) => draft.extend(predecessor, facts, by));
  }
  if (compensates !== undefined) {
    const target = await store.load(compensates);
    const { compensatedBy } = target.operation;
    const rival =
      compensatedBy === null ? null : (await guardRestore(services, await store.load(compensatedBy))).operation;
    const facts = compensate(target.operation, rival, operation);
    if (facts instanceof Refusal) return facts;
    steps.push((draft) => draft.extend(target, facts, by));
  }
  return (draft) => steps.forEach((step) => step(draft));
}

/** Finishes a proposal whose append stopped part of the way, or cancels it when a link can no longer be made. */
export function completeLinks(services: Services, id: string): Promise<{ loaded: Loaded; refusal: Refusal | null }> {
  const { store } = services;
  return store.decide(async () => {
    const before = await guardRestore(services, await store.load(id));
    const { operation } = before;
    if (!operation.unlinked || standing(operation).status !== 'proposed') return { loaded: before, refusal: null };
    const { work, supersedes, compensates } = operation.proposal;
    // Read first: an attachment that comes after this read makes the append fail, and is not made twice.
    const stored = work && (await loadWork(services, work.id));
    const attachTo =
      work && stored && !(await isAttached(store, work, id))
        ? { ...stored, lease: work.lease, inherited: work.inherited }
        : undefined;
    const links = await planLinks(services, { supersedes, compensates, id, by: operation.proposedBy, attachTo });
    const refusal = links instanceof Refusal ? links : null;
    const facts: OperationFact[] = refusal
      ? [{ type: 'cancelled', data: {}, payload: { detail: refusal.message } }]
      : await owedVerdict(services, before);
    const draft = store.draft();
    if (!(links instanceof Refusal)) links(draft);
    const loaded = draft.extend(before, facts, SYSTEM);
    return (await store.commit(draft)) ? { loaded, refusal } : CONFLICT;
  });
}

/** The `authorized` that policy would have written after the links. */
async function owedVerdict({ catalogue, directory }: Services, loaded: Loaded): Promise<OperationFact[]> {
  const { operation } = loaded;
  if (operation.proposal.asks !== undefined || operation.revoked !== null) return [];
  const action = await catalogue.governing(operation);
  const ruling = rule(action, scopeOf(loaded), directory.proposerOf(operation), operation.after !== null);
  if (ruling.then === 'require_approval') return [{ type: 'revoked', data: { reason: 'authority_lost' } }];
  return [ruling.then === 'allow' ? allowance(ruling, operation.proposal.requestHash) : denial(ruling)];
}
