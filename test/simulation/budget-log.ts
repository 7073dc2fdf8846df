import type { StoredEvent } from '@outlive/domain';
import type { Fault } from './scenario.js';
import type { Case } from './witness.js';
import type { World } from './world.js';

/** A refund is a commit of its own after the outcome's. After one of these, the budget may wait for its window. */
const INTERRUPTIONS: Fault[] = [
  'crash',
  'journal outage',
  'append cut short',
  'append lands late',
  'append acknowledgement lost',
];

/** What each operation has taken from its budget. */
export class BudgetLog {
  /** The latest attempt that was given back. */
  private readonly refunded = new Map<string, number>();
  private readonly chargedAgain = new Set<string>();

  constructor(private readonly world: World) {}

  record({ type, data }: StoredEvent): void {
    const { operation, attempt, revision } = JSON.parse(data);
    if (type === 'reserved' && revision !== undefined) this.chargedAgain.add(operation);
    if (type !== 'refunded') return;
    this.refunded.set(operation, Math.max(attempt, this.refunded.get(operation) ?? 0));
    this.world.reached.add('budget given back');
  }

  /** Just before the evidence that revives it. */
  checkChargedAgain({ id, key }: Case): void {
    if (this.world.scenario.setup.feature === 'budget' && !this.chargedAgain.has(id)) {
      this.world.fail(`${key} was revived before its budget was charged again`);
    }
  }

  owes({ id, shown, attempts, events }: Case): boolean {
    const { scenario, reached } = this.world;
    if (scenario.setup.feature !== 'budget' || shown.effect !== 'none') return false;
    if (attempts.length <= (this.refunded.get(id) ?? 0)) return false;
    // A freeze can use up the grace of a stop, which then ends like a crash.
    if (reached.has('graceful stop') && [...reached].some((fault) => fault.startsWith('freeze'))) return false;
    if (events.some(({ type, actor }) => type === 'observed' && reached.has(`a stop cuts ${actor} short`)))
      return false;
    return !INTERRUPTIONS.some((fault) => reached.has(fault));
  }
}
