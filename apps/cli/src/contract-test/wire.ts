import type { Request } from '@outlive/domain';
import type { Outcome, Transport } from '@outlive/providers';

export type Fault = 'none' | 'lose the request' | 'lose the answer';

const LOST: Outcome = { kind: 'unanswered', detail: 'No answer came: the test cut the connection.' };

/** A provider's transport, with a hand on one request. Lookups and whatever else a contract reads pass untouched. */
export class Wire implements Transport {
  private trap: { request: Request; deal: (deliver: () => Promise<Outcome>) => Promise<Outcome> } | null = null;

  constructor(private readonly transport: Transport) {}

  exchange(request: Request, deadline: number): Promise<Outcome> {
    const deliver = (): Promise<Outcome> => this.transport.exchange(request, deadline);
    const { trap } = this;
    const isTrapped = (['method', 'url', 'body'] as const).every((part) => trap?.request[part] === request[part]);
    return trap && isTrapped ? trap.deal(deliver) : deliver();
  }

  /**
   * Has `send` make its request under a fault. `seen` is what the sender got. `withheld` is what it would have got,
   * which it reads in a second call that never reaches the provider.
   */
  async cut<T>(request: Request, fault: Fault, send: () => Promise<T>): Promise<{ seen: T; withheld: T | null }> {
    if (fault === 'none') return { seen: await send(), withheld: null };
    let kept: Promise<Outcome> | undefined;
    try {
      this.trap = {
        request,
        async deal(deliver) {
          if (fault === 'lose the answer') await (kept = deliver());
          return LOST;
        },
      };
      const seen = await send();
      const answer = kept;
      if (!answer) return { seen, withheld: null };
      this.trap = { request, deal: () => answer };
      return { seen, withheld: await send() };
    } finally {
      this.trap = null;
    }
  }

  close(): Promise<void> {
    return this.transport.close();
  }
}
