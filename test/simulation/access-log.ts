import type { Operation, PauseScope, StoredEvent } from '@outlive/domain';
import { APPROVERS } from './configuration.js';
import type { World } from './world.js';

/** Pauses and relations over time. It shares no code with the engine's reading of them. */
export class AccessLog {
  readonly pauses = new Map<string, PauseScope & { step: number; isLifted: boolean }>();
  /** Each relation that holds, as `user object`. */
  private readonly relations = new Set<string>();
  /** For each person, the step at which they last lost the right to approve; Infinity while they have it. */
  private readonly approverUntil = new Map<string, number>();

  constructor(private readonly world: World) {}

  record({ type, data }: StoredEvent): void {
    if (type === 'paused' || type === 'lifted') {
      const { id, ...scope } = JSON.parse(data);
      if (type === 'lifted') this.pauses.get(id).isLifted = true;
      else this.pauses.set(id, { ...scope, step: this.world.step, isLifted: false });
    } else if (type === 'related' || type === 'unrelated') {
      const { user, object } = JSON.parse(data);
      this.relations[type === 'related' ? 'add' : 'delete'](`${user} ${object}`);
      this.recount();
    }
  }

  isPausedSince(step: number, { proposedBy, proposal }: Operation): boolean {
    return [...this.pauses.values()].some(
      ({ principal = proposedBy, action = proposal.action, ...pause }) =>
        !pause.isLifted && pause.step < step && principal === proposedBy && action === proposal.action,
    );
  }

  hasBeenApproverSince(step: number, user: string): boolean {
    return (this.approverUntil.get(user) ?? -1) >= step;
  }

  private recount(): void {
    const has = (user: string, object: string): boolean => this.relations.has(`${user} ${object}`);
    const isGroupIn = has('group:finance#member', APPROVERS.object);
    for (const user of ['user:al', 'user:bo']) {
      if (has(user, APPROVERS.object) || (isGroupIn && has(user, 'group:finance')))
        this.approverUntil.set(user, Infinity);
      else if (this.approverUntil.get(user) === Infinity) this.approverUntil.set(user, this.world.step);
    }
  }
}
