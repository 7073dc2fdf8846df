import type { StoredEvent } from '@outlive/domain';
import type { World } from './world.js';

/** Reads the one work's stream, and holds its leases to their promises. */
export class WorkLog {
  readonly attached = new Set<string>();
  /** The holder of each lease, from 1. */
  private readonly holders: string[] = [];
  private readonly acknowledged = new Set<number>();
  private expiresAt = 0;
  isClosed = false;

  constructor(private readonly world: World) {}

  record({ type, data, at }: StoredEvent): void {
    const { world, holders } = this;
    const { work, operation, lease } = JSON.parse(data);
    if (type === 'attached') {
      if (lease !== holders.length || this.expiresAt === 0) world.fail(`${operation} was attached under a lost lease`);
      if (this.attached.has(operation)) world.fail(`${operation} was attached twice`);
      this.attached.add(operation);
      return;
    }
    if (type === 'claimed') {
      const isTakeover = holders.length > 0 && work.run.holder !== holders.at(-1);
      if (isTakeover) world.reached.add('work taken over');
      if (isTakeover && at < this.expiresAt) world.fail(`lease ${work.lease} began while another holder had the work`);
      if (this.isClosed || holders.push(work.run.holder) !== work.lease)
        world.fail(`lease ${work.lease} is out of turn`);
    }
    world.reached.add(`work ${type}`);
    this.expiresAt = work.run?.expiresAt ?? 0;
    this.isClosed ||= type === 'closed';
  }

  acknowledgeClaim(lease: number, holder: string): void {
    if (this.holders[lease - 1] !== holder || this.acknowledged.has(lease)) {
      this.world.fail(`${holder} was given lease ${lease}, which is not theirs alone`);
    }
    this.acknowledged.add(lease);
  }
}
