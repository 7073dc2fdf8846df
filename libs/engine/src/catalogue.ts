import { compileAction, type Action, type ActionDefinition } from '@outlive/config';
import {
  hadNoEffect,
  NO_STREAM,
  strictestTerms,
  streams,
  SYSTEM,
  type Fact,
  type Operation,
  type Terms,
} from '@outlive/domain';
import { termsOf, type Contract, type Provider } from '@outlive/providers';
import type { Store } from './store/store.js';

type Defined = Fact<'defined', ActionDefinition>;

export interface KnownAction {
  action: Action;
  terms: Terms;
  /** Null when its provider is no longer configured. */
  contract: Contract | null;
}

export interface RunningAction extends KnownAction {
  contract: Contract;
}

const MAX_CACHED = 1000;

/** The actions of the running configuration, and those that the journal keeps from earlier ones. */
export class Catalogue {
  readonly running = new Map<string, RunningAction>();
  /** By hash. Everything here is known to be in the journal. */
  private readonly stored = new Map<string, KnownAction>();

  constructor(
    actions: ReadonlyMap<string, Action>,
    private readonly providers: ReadonlyMap<string, Provider>,
    private readonly store: Store,
  ) {
    for (const [name, action] of actions) {
      const { terms, contract } = this.bind(action);
      if (contract) this.running.set(name, { action, terms, contract });
    }
  }

  isStored({ action }: RunningAction): boolean {
    return this.stored.has(action.hash);
  }

  /** Before any event names its hash. */
  async ensureStored(running: RunningAction): Promise<void> {
    const { hash, definition } = running.action;
    if (this.stored.has(hash)) return;
    const defined: Defined = { type: 'defined', data: definition };
    const draft = this.store.draft();
    draft.add(streams.action(hash), NO_STREAM, [defined], SYSTEM);
    // A conflict means that somebody has stored the very same definition.
    await this.store.commit(draft);
    this.stored.set(hash, running);
  }

  async byHash(hash: string): Promise<KnownAction> {
    const cached = this.stored.get(hash);
    if (cached) return cached;
    const defined = await this.store.readOne<Defined>(streams.action(hash));
    if (!defined) throw new Error(`The journal lacks the action ${hash}.`);
    const running = this.running.get(defined.data.name);
    const known = running?.action.hash === hash ? running : this.bind(compileAction(defined.data));
    if (this.stored.size >= MAX_CACHED) this.stored.clear();
    this.stored.set(hash, known);
    return known;
  }

  /**
   * The action of the last attempt (or of the proposal), with terms that are safe under the contract of every attempt
   * still in doubt, and under the running one: a deploy may have corrected what the provider was thought to promise.
   */
  async recoveryOf({ attempts, proposal }: Operation): Promise<KnownAction> {
    const known = await this.byHash(attempts.at(-1)?.actionHash ?? proposal.actionHash);
    let terms = strictestTerms(known.terms, (this.running.get(proposal.action) ?? known).terms);
    for (const attempt of attempts) {
      if (!hadNoEffect(attempt)) terms = strictestTerms(terms, (await this.byHash(attempt.actionHash)).terms);
    }
    return { ...known, terms };
  }

  /** Whose policy applies now: the running action's, or the proposal's when this replica lacks it. */
  async governing({ proposal }: Operation): Promise<Action> {
    const running = this.running.get(proposal.action);
    if (!running) return (await this.byHash(proposal.actionHash)).action;
    await this.ensureStored(running);
    return running.action;
  }

  private bind(action: Action): KnownAction {
    const { definition } = action;
    const contract = this.providers.get(definition.provider.name)?.contract(definition) ?? null;
    return { action, terms: contract?.terms ?? termsOf(definition.contract), contract };
  }
}
