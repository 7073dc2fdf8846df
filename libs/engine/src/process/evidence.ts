import {
  observeLookup,
  providerIdOf,
  isOpen,
  suspectRestore,
  SYSTEM,
  type Access,
  type Operation,
  type OperationFact,
} from '@outlive/domain';
import type { KnownAction } from '../catalogue.js';
import type { Services } from '../services.js';
import { scopeOf, type Loaded } from '../store/loaded.js';
import { CONFLICT } from '../store/store.js';
import { reopenSubject } from '../store/subjects.js';

/** Appends to the operation however it has moved since it was read: evidence is never dropped. */
export function recordEvidence(
  { store, budgets }: Services,
  loaded: Loaded,
  observe: (operation: Operation) => OperationFact[],
): Promise<Loaded> {
  return store.decide(async (tries) => {
    const before = tries === 0 ? loaded : await store.load(loaded.operation.id);
    const facts = observe(before.operation);
    const draft = store.draft();
    const recorded = draft.extend(before, facts, SYSTEM);
    if (facts.some(({ type }) => type === 'escalated')) await reopenSubject(store, draft, recorded.operation);
    if (!(await store.commit(draft))) return CONFLICT;
    if (facts.length > 0) await budgets.refund(recorded.operation);
    return recorded;
  });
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
