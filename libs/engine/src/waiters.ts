import { standing, type Next, type Runtime } from '@outlive/domain';
import type { Loaded } from './store/loaded.js';
import type { Store } from './store/store.js';

export interface Wait {
  /** 0 answers at once. */
  seconds: number;
  /** Whether to wait through `await_person` too. */
  untilSettled: boolean;
  /** Registers what to call if the caller hangs up. */
  onHangUp?: (release: () => void) => void;
}

interface Waiter {
  untilSettled: boolean;
  /** The latest state that this process committed. */
  latest: Loaded | null;
  /** The latest revision, written by anyone, that would end the wait. */
  endsAt: number;
  wake: (() => void) | null;
}

const ends = (next: Next, untilSettled: boolean): boolean =>
  next !== 'wait' && !(untilSettled && next === 'await_person');

/** Callers who wait for an operation to move. They hold no connection to the journal, and poll nothing. */
export class Waiters {
  private readonly byOperation = new Map<string, Waiter[]>();
  private isClosed = false;

  constructor(
    private readonly store: Store,
    private readonly runtime: Runtime,
  ) {
    store.committed.subscribe((loaded) => {
      const { id, revision } = loaded.operation;
      if (this.byOperation.has(id)) this.notice(id, revision, standing(loaded.operation).next, loaded);
    });
  }

  notice(id: string, revision: number, next: Next, loaded?: Loaded): void {
    for (const waiter of this.byOperation.get(id) ?? []) {
      if (loaded && revision > (waiter.latest?.operation.revision ?? -1)) waiter.latest = loaded;
      if (!ends(next, waiter.untilSettled)) continue;
      waiter.endsAt = Math.max(waiter.endsAt, revision);
      waiter.wake?.();
    }
  }

  /** Lets everyone go, with the operation as it now stands. */
  close(): void {
    this.isClosed = true;
    for (const waiters of this.byOperation.values()) for (const waiter of waiters) waiter.wake?.();
  }

  /** Listens from before `begin` runs, so that no change slips between its read and the wait. */
  async after(id: string, wait: Wait, begin: () => Promise<Loaded>): Promise<Loaded> {
    if (wait.seconds <= 0) return begin();
    const waiter: Waiter = { untilSettled: wait.untilSettled, latest: null, endsAt: -1, wake: null };
    const waiters = this.byOperation.get(id) ?? [];
    this.byOperation.set(id, waiters);
    waiters.push(waiter);
    try {
      return await this.wait(waiter, wait, await begin());
    } finally {
      waiters.splice(waiters.indexOf(waiter), 1);
      if (waiters.length === 0) this.byOperation.delete(id);
    }
  }

  private async wait(waiter: Waiter, wait: Wait, first: Loaded): Promise<Loaded> {
    let loaded = first;
    const isOver = (): boolean => ends(standing(loaded.operation).next, wait.untilSettled);
    if (isOver()) return loaded;
    let isTimeUp = false;
    const giveUp = (): void => {
      isTimeUp = true;
      waiter.wake?.();
    };
    const cancelTimer = this.runtime.after(wait.seconds * 1000, giveUp);
    wait.onHangUp?.(giveUp);
    for (let isLast = false; !isLast && !isOver();) {
      if (waiter.endsAt <= loaded.operation.revision && !isTimeUp && !this.isClosed) {
        await new Promise<void>((wake) => (waiter.wake = wake));
      }
      isLast = isTimeUp || this.isClosed;
      const { latest, endsAt } = waiter;
      const isAtHand =
        latest !== null && latest.operation.revision >= Math.max(endsAt, loaded.operation.revision) && !isLast;
      // The command itself has succeeded, so a journal that fails now only ends the wait.
      const fresh = isAtHand ? latest : await this.store.load(loaded.operation.id).catch(() => null);
      if (!fresh) break;
      loaded = fresh;
    }
    cancelTimer();
    return loaded;
  }
}
