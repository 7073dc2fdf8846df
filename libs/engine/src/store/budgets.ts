import type { Action, OperationScope } from '@outlive/config';
import {
  NO_STREAM,
  Refusal,
  Spending,
  standing,
  streams,
  SYSTEM,
  type BudgetFact,
  type Operation,
  type Principal,
  type Runtime,
  type Tip,
} from '@outlive/domain';
import type { Draft } from './draft.js';
import { CONFLICT, type Entry, type Store } from './store.js';

const PAGE = 500;
const MAX_CACHED = 10_000;

/** What an attempt will take from one budget, and the revision at which that was judged. */
export interface BudgetEntry {
  stream: string;
  tip: Tip;
  amount: number;
}

export interface Weighing {
  isOver: boolean;
  entries: BudgetEntry[];
}

export const NO_BUDGETS: Weighing = { isOver: false, entries: [] };

interface Account {
  tip: Tip;
  spending: Spending;
}

export function reserveBudget(
  draft: Draft,
  { stream, tip, amount }: BudgetEntry,
  operation: string,
  attempt: number,
  revision?: number,
): void {
  const reserved: BudgetFact = { type: 'reserved', data: { operation, attempt, amount, revision } };
  draft.add(stream, tip, [reserved], SYSTEM);
}

/** Budgets hold across replicas because every attempt appends to theirs, under the revision that it was judged at. */
export class Budgets {
  private readonly accounts = new Map<string, Account>();

  constructor(
    private readonly store: Store,
    private readonly runtime: Pick<Runtime, 'now'>,
    private readonly namespace: string,
  ) {}

  /** What cannot be worked out counts as over. */
  async weigh(action: Action, scope: OperationScope, proposer: Pick<Principal, 'id' | 'roles'>): Promise<Weighing> {
    const charges = action.charges(scope, proposer);
    const weighing: Weighing = { isOver: charges === null, entries: [] };
    for (const { account, amount, caps } of charges ?? []) {
      const stream = streams.budget(this.namespace, account);
      const since = this.runtime.now() - Math.max(...caps.map(({ window }) => window));
      const { tip, spending } = await this.catchUp(stream, since);
      spending.forgetBefore(since);
      weighing.isOver ||= caps.some((cap) => !spending.allows(scope.operation.id, amount, cap, this.runtime.now()));
      weighing.entries.push({ stream, tip, amount });
    }
    return weighing;
  }

  /** For a dry run: later weighings count these entries, though nothing is written. */
  assume(entries: readonly BudgetEntry[], { id, attempts }: Operation): void {
    for (const { stream, amount } of entries) {
      const data = { operation: id, attempt: attempts.length + 1, amount };
      this.accounts.get(stream)?.spending.apply({ type: 'reserved', data, at: this.runtime.now() });
    }
  }

  /** Once no attempt has had an effect. Should this fail, the budget stays a little too strict until its window passes. */
  async refund(operation: Operation): Promise<void> {
    if (operation.budgets.length === 0 || standing(operation).effect !== 'none') return;
    const { store } = this;
    const refunded: BudgetFact = {
      type: 'refunded',
      data: { operation: operation.id, attempt: operation.attempts.length, revision: operation.revision },
    };
    try {
      for (const stream of operation.budgets) {
        await store.decide(async () => {
          const tip = (await store.readOne(stream)) ?? NO_STREAM;
          const draft = store.draft();
          draft.add(stream, tip, [refunded], SYSTEM);
          return (await store.commit(draft)) ? undefined : CONFLICT;
        });
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }

  private async catchUp(stream: string, since: number): Promise<Account> {
    const account = this.accounts.get(stream) ?? (await this.readWindow(stream, since));
    this.accounts.delete(stream);
    this.accounts.set(stream, account);
    if (this.accounts.size > MAX_CACHED) this.accounts.delete(this.accounts.keys().next().value ?? '');
    for (;;) {
      const events = await this.store.read<BudgetFact>(stream, { from: account.tip.revision + 1, limit: PAGE });
      applyNew(account, events);
      if (events.length < PAGE) return account;
    }
  }

  private async readWindow(stream: string, since: number): Promise<Account> {
    const events = await this.store.read<BudgetFact>(stream, { backwards: true, limit: PAGE });
    for (let oldest; (oldest = events.at(-1)) && oldest.revision > 0 && oldest.at >= since;) {
      events.push(
        ...(await this.store.read<BudgetFact>(stream, { from: oldest.revision - 1, backwards: true, limit: PAGE })),
      );
    }
    const account = { tip: NO_STREAM, spending: new Spending() };
    applyNew(account, events.reverse());
    return account;
  }
}

/** Two readers may have fetched the same events. */
function applyNew(account: Account, events: Entry<BudgetFact>[]): void {
  for (const event of events) {
    if (event.revision <= account.tip.revision) continue;
    account.spending.apply(event);
    account.tip = event;
  }
}
