import type { StoredEvent } from '@outlive/domain';
import type { PositionedEvent } from '../journal.js';
import { sizeOf } from '../writes.js';
import { toPosition } from './positions.js';

const MAX_CHARACTERS = 2 ** 20;

/** This process's last commits. A follower that keeps up gets them from here, at a fraction of the cost of a read. */
export class RecentCommits {
  /** By the position that each follows. */
  private readonly commits = new Map<number, StoredEvent[]>();
  private characters = 0;

  add(events: StoredEvent[], last: number): void {
    if (events.length === 0) return;
    this.commits.set(last - events.length, events);
    this.characters += sizeOf(events);
    for (const [position, oldest] of this.commits) {
      if (this.characters <= MAX_CHARACTERS) break;
      this.commits.delete(position);
      this.characters -= sizeOf(oldest);
    }
  }

  has(position: number): boolean {
    return this.commits.has(position);
  }

  /** Null unless one of them begins right after `position`. */
  after(position: number): PositionedEvent[] | null {
    const events: PositionedEvent[] = [];
    for (let commit; (commit = this.commits.get(position));) {
      for (const event of commit) events.push({ position: toPosition(++position), ...event });
    }
    return events.length > 0 ? events : null;
  }
}
