import {
  observeLookup,
  providerIdOf,
  isOpen,
  standing,
  suspectRestore,
  SYSTEM,
  type Access,
  type Operation,
  type OperationFact,
} from '@outlive/domain';
import type { KnownAction } from '../catalogue.js';
import type { Services } from '../services.js';
import { reserveBudget, type BudgetEntry } from '../store/budgets.js';
import type { Draft } from '../store/draft.js';
import { scopeOf, type Loaded } from '../store/loaded.js';
import { CONFLICT, type Store } from '../store/store.js';
import { reopenSubject } from '../store/subjects.js';

/** Appends to the operation however it has moved since it was read: evidence is never dropped. */
export function recordEvidence(
  services: Services,
  loaded: Loaded,
  observe: (operation: Operation) => OperationFact[],
): Promise<Loaded> {
  const { store, budgets, catalogue, directory, turns } = services;
  return store.decide(async (tries) => {
    const before = tries === 0 ? loaded : await store.load(loaded.operation.id);
    const { operation } = before;
    const facts = observe(operation);
    const revived = revivedBy(store, before, facts);
    const action = revived && (await catalogue.governing(operation));
    if (!revived || !action?.definition.budgets) return commitEvidence(services, store.draft(), before, facts);
    // A restore marks many operations at once, which would knock each other out of their budget's stream.
    return turns.take(`evidence ${operation.proposal.action}`, async () => {
      const { entries } = await budgets.weigh(action, scopeOf(before), directory.proposerOf(operation));
      const draft = store.draft();
      for (const entry of entries) reserveBudget(draft, entry, operation.id, revived.attempts.length, revived.revision);
      return commitEvidence(
        services,
        draft,
        before,
        facts.map((fact) => naming(entries, fact)),
      );
    });
  });
}

/** The operation after these facts, if they move its effect away from `none` and it still has params to charge by. */
function revivedBy(store: Store, before: Loaded, facts: OperationFact[]): Operation | null {
  if (standing(before.operation).effect !== 'none' || before.details.params === null) return null;
  const { operation } = store.draft().extend(before, facts, SYSTEM);
  return standing(operation).effect === 'none' ? null : operation;
}

/** The attempt that a restore supposes has no `dispatched` to say which budgets a refund goes to. */
function naming(entries: BudgetEntry[], fact: OperationFact): OperationFact {
  if (fact.type !== 'escalated' || !fact.data.restore) return fact;
  const restore = { ...fact.data.restore, budgets: entries.map(({ stream }) => stream) };
  return { ...fact, data: { ...fact.data, restore } };
}

async function commitEvidence(
  { store, budgets }: Services,
  draft: Draft,
  before: Loaded,
  facts: OperationFact[],
): Promise<Loaded | typeof CONFLICT> {
  const recorded = draft.extend(before, facts, SYSTEM);
  const wasSettled = standing(before.operation).effect !== 'possible';
  if (wasSettled && facts.some(({ type }) => type === 'escalated'))
    await reopenSubject(store, draft, recorded.operation);
  if (!(await store.commit(draft))) return CONFLICT;
  if (facts.length > 0) await budgets.refund(recorded.operation);
  return recorded;
}

/** `problem` says why the lookup permits no resend; null when it was complete and found nothing. */
export async function lookUp(
  services: Services,
  loaded: Loaded,
  { contract, terms }: KnownAction,
): Promise<{ loaded: Loaded; complete: boolean; problem: string | null }> {
  const { operation, details } = loaded;
  if (!contract)
    return {
      loaded,
      complete: false,
      problem: `The provider ${operation.proposal.provider} is not configured, so it cannot be asked.`,
    };
  if (details.params === null)
    return { loaded, complete: false, problem: 'Its params cannot be read, so the provider cannot be asked.' };
  await services.lanes.of(operation.proposal.provider).pace();
  const began = { at: services.runtime.now(), revision: operation.revision, attempts: operation.attempts.length };
  const search = await contract.search({
    ...scopeOf(loaded),
    providerId: providerIdOf(operation),
    firstAttemptAt: Math.min(...operation.attempts.map(({ at }) => at)),
    state: details.firstAttemptState,
  });
  services.calls.next({ kind: 'lookup', operation, startedAt: began.at, search });
  if (!search.complete) {
    services.log.warn({ operation: operation.id }, 'a lookup failed, and proves nothing');
    return { loaded, complete: false, problem: search.detail };
  }
  const { records } = search;
  // A poll asks after one known record, so it cannot show that there is no other.
  const isPoll = terms.hasPoll && providerIdOf(operation) !== null;
  const lookup = { began, records, authoritativeAfter: isPoll ? null : terms.authoritativeAfter };
  return {
    loaded: await recordEvidence(services, loaded, (latest) =>
      observeLookup(latest, lookup, services.config.clockSkew),
    ),
    complete: true,
    problem: records.length > 0 || isPoll ? 'What the provider shows does not settle it.' : null,
  };
}

/** Makes an operation that was open in a restored copy count as possibly sent. */
export async function guardRestore(services: Services, loaded: Loaded, access?: Access): Promise<Loaded> {
  if (!isOpen(loaded.operation)) return loaded;
  const { era } = access ?? (await services.access.current());
  if (loaded.operation.era >= era) return loaded;
  const { terms } = await services.catalogue.recoveryOf(loaded.operation);
  return recordEvidence(services, loaded, (operation) => suspectRestore(operation, era, terms, services.runtime.now()));
}
