import { Failure, type Connection } from './connection.js';
import { OutliveError } from './error.js';
import { sleep } from './sleep.js';

export interface Lease {
  /** The work's path in the API. */
  path: string;
  number: number;
  /** In milliseconds. */
  ttl: number;
  /** When the claim was sent, on the monotonic clock: the lease lasts no shorter than `ttl` from then. */
  askedAt: number;
}

/** Renews the lease until `stop`. The signal aborts once the server refuses, or the lease may have run out. */
export function keep(
  connection: Connection,
  { path, number, ttl, askedAt }: Lease,
): { signal: AbortSignal; lose(reason: string): void; stop(): void } {
  const lost = new AbortController();
  const renewing = new AbortController();
  let expiry: ReturnType<typeof setTimeout> | undefined;

  const stop = (): void => {
    clearTimeout(expiry);
    renewing.abort();
  };
  const lose = (reason: string): void => {
    if (renewing.signal.aborted) return;
    stop();
    lost.abort(new OutliveError('lease_lost', reason));
  };
  const holdsFrom = (time: number): void => {
    clearTimeout(expiry);
    const reason = `Lease ${number} could not be renewed in time. Stop, and claim the work before doing anything more.`;
    expiry = setTimeout(() => lose(reason), time + ttl - performance.now());
  };

  async function renew(): Promise<void> {
    const { signal } = renewing;
    holdsFrom(askedAt);
    for (let sentAt = askedAt; !signal.aborted;) {
      try {
        await sleep(Math.max(0, sentAt + ttl / 3 - performance.now()), signal);
        sentAt = performance.now();
        await connection.send('POST', `${path}/renew`, { body: { lease: number, ttl: `${ttl}ms` }, signal });
        if (!signal.aborted) holdsFrom(sentAt);
      } catch (error) {
        if (error instanceof Failure && error.retryAfter === null) lose(error.message);
      }
    }
  }
  void renew();
  return { signal: lost.signal, lose, stop };
}
