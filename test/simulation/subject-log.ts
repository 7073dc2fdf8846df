import type { StoredEvent } from '@outlive/domain';
import type { Case, Witness } from './witness.js';

/** The subjects' streams, and the order that they must keep with the operations' own. */
export class SubjectLog {
  /** For each operation, the step of its latest entry of that type. */
  private readonly attempted = new Map<string, number>();
  private readonly reopened = new Map<string, number>();
  /** The steps of `reopened` entries that lost a race: other evidence had come before they were written. */
  private readonly overtaken = new Set<number>();

  constructor(private readonly witness: Witness) {}

  record({ type, data }: StoredEvent): void {
    const { operation, revision } = JSON.parse(data);
    const { step } = this.witness.world;
    if (type === 'attempted') this.attempted.set(operation, step);
    // One without a revision only repairs the stream, and announces no evidence.
    if (type !== 'reopened' || revision === undefined) return;
    this.reopened.set(operation, step);
    const later = this.witness.cases.get(operation).events.slice(revision);
    if (later.some((event) => event.type === 'observed')) this.overtaken.add(step);
  }

  /** Whether it has taken the subject since its last attempt, as each attempt must for itself. */
  isTakenAnew({ id, attempts }: Case): boolean {
    return this.attempted.get(id) > (attempts.at(-1)?.step ?? -1);
  }

  /** Whether it has taken the subject, and may yet be sent. */
  isHeldBy({ id, shown }: Case): boolean {
    return this.attempted.has(id) && shown.next === 'wait';
  }

  /** Just before the evidence that revives it. */
  checkReopened({ id, key }: Case): void {
    const { world } = this.witness;
    if (world.scenario.setup.subject !== 'none' && !(this.reopened.get(id) >= this.attempted.get(id))) {
      world.fail(`${key} was revived before its subject was reopened`);
    }
  }

  /** Whether `known` took the subject behind a `reopened` whose operation has not settled since. */
  warned(known: Case, other: Case): boolean {
    const at = this.reopened.get(other.id);
    if (!(at < this.attempted.get(known.id)) || this.overtaken.has(at)) return false;
    const hasMoved = other.events.some(({ type, step }) => type !== 'noted' && step >= at);
    return other.revivedAt === null ? !hasMoved : true;
  }
}
