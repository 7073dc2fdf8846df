import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { listenError, urlOf } from '../../../server/src/listening.js';
import type { Credit, Ledger } from './ledger.js';

const LARGEST_BODY = 64 * 1024;

export interface Sandbox {
  url: string;
  close(): Promise<void>;
}

interface SandboxOptions {
  listen: { host: string; port: number };
  ledger: Ledger;
  /** Runs once a credit is in the ledger, before the answer is sent. */
  beforeAnswer?: (credit: Credit) => Promise<void>;
}

type Answer = [status: number, body: object];

/** A billing provider of the hard kind: it has no idempotency keys, so every request that arrives is one more credit. */
export async function startSandbox({ listen, ledger, beforeAnswer }: SandboxOptions): Promise<Sandbox> {
  async function createCredit(request: IncomingMessage): Promise<Answer> {
    if (!(Number(request.headers['content-length']) <= LARGEST_BODY)) return [422, { error: 'The body is too large.' }];
    const { account, amount, reference } = ((await json(request).catch(() => null)) ?? {}) as Partial<Credit>;
    if (typeof account !== 'string' || typeof amount !== 'number' || typeof reference !== 'string') {
      return [422, { error: 'A credit needs an account, an amount and a reference.' }];
    }
    if (ledger.isFull) return [422, { error: "The sandbox's ledger is full." }];
    const credit = ledger.add({ account, amount, reference });
    await beforeAnswer?.(credit);
    return [201, credit];
  }

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://sandbox');
    if (pathname !== '/credits') return [404, { error: 'The sandbox has only /credits.' }];
    if (request.method === 'POST') return createCredit(request);
    const reference = searchParams.get('reference');
    return [200, { data: ledger.credits.filter((credit) => reference === null || credit.reference === reference) }];
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((error: Error): Answer => [500, { error: error.message }])
      .then(([status, body]) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
      );
  });
  await once(server.listen(listen), 'listening').catch((error: Error) => {
    throw listenError(error, 'sandbox.listen', listen);
  });

  return {
    url: urlOf(server),
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
