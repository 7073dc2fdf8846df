import type { StoredEvent } from '@outlive/domain';
import { isPerson } from './configuration.js';
import { overrules } from './noes.js';
import type { Case, Witness } from './witness.js';

/** The streams of objections: every no is there first, and only a person's approval takes one away. */
export class ObjectionLog {
  /** For each operation, the step of its latest objection. */
  private readonly objectedAt = new Map<string, number>();
  /** For each account. Who overrules the latest no on a subject overrules the earlier ones with it. */
  private readonly overruledAt = new Map<string, number>();

  constructor(private readonly witness: Witness) {}

  record({ type, data, actor }: StoredEvent): void {
    const { world, cases } = this.witness;
    const { operation, by } = JSON.parse(data);
    const { key, account, operation: refused } = cases.get(operation);
    world.reached.add(type);
    if (type === 'objected') {
      if (!isPerson(actor) || actor === refused.proposedBy)
        world.fail(`${actor} objected to ${key}, and is no other person`);
      this.objectedAt.set(operation, world.step);
    } else if (overrules(cases.get(by), operation)) this.overruledAt.set(account, world.step);
    else world.fail(`the no to ${key} was overruled without an approval`);
  }

  isOverruled({ id, account }: Case): boolean {
    return this.objectedAt.get(id) < this.overruledAt.get(account);
  }

  /** It stays so when a further no is on its way, of which only the objection has been written. */
  wasOverruledAfter({ account }: Case, step: number): boolean {
    return this.overruledAt.get(account) > step;
  }

  /** Just before the operation's own event of a no. */
  checkObjected({ id, key }: Case): void {
    const { world } = this.witness;
    if (world.scenario.setup.subject !== 'none' && !this.objectedAt.has(id)) {
      world.fail(`a person said no to ${key}, and no objection stands on its subject`);
    }
  }
}
