import { Access, NO_STREAM, streams, type AccessFact, type Refusal, type Tip } from '@outlive/domain';
import { accepted, CONFLICT, type Store } from './store.js';

const PAGE = 1000;

/** Pauses and relations, read on from where this process last stopped. */
export class AccessStream {
  private readonly access = new Access();
  private tip: Tip = NO_STREAM;
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<Access> | null = null;

  constructor(private readonly store: Store) {}

  /** Shows every change acknowledged before the call. Callers share a read, but never one that has already begun. */
  current(): Promise<Access> {
    if (this.next) return this.next;
    const next = this.running.then(() => {
      this.next = null;
      return this.catchUp();
    });
    this.running = next.catch(() => undefined);
    return (this.next = next);
  }

  change(actor: string, decide: (access: Access) => AccessFact[] | Refusal): Promise<Access> {
    return this.store.decide(async () => {
      await this.current();
      const draft = this.store.draft();
      draft.add(streams.access, this.tip, accepted(decide(this.access)), actor);
      return (await this.store.commit(draft)) ? this.current() : CONFLICT;
    });
  }

  private async catchUp(): Promise<Access> {
    for (;;) {
      const events = await this.store.read<AccessFact>(streams.access, { from: this.tip.revision + 1, limit: PAGE });
      for (const event of events) {
        this.access.apply(event);
        this.tip = event;
      }
      if (events.length < PAGE) return this.access;
    }
  }
}
