import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { Defer } from '../support/index.js';

/** Says how many bytes of a client's chunk get through before its connection falls silent, or null for all. */
type Trap = (chunk: Buffer) => number | null;

/** The network between a replica and its database. It fails the hard way: in silence, with no reset. */
export async function startLink(database: string, defer: Defer) {
  const target = new URL(database);
  const sockets = new Set<Socket>();
  const silencers = new Set<() => void>();
  const answers: Buffer[] = [];
  let isCut = false;
  let trap: Trap | null = null;

  const keep = (socket: Socket) => (sockets.add(socket), socket.on('error', () => {}).setNoDelay());
  const server = createServer({ allowHalfOpen: true }, (client) => {
    keep(client);
    if (isCut) return;
    const upstream = keep(connect(Number(target.port || 5432), target.hostname));
    let isSilent = false;
    silencers.add(() => (isSilent = true));
    client.on('data', (chunk) => {
      if (isSilent) return;
      const passing = trap?.(chunk) ?? null;
      upstream.write(chunk.subarray(0, passing ?? undefined));
      isSilent = passing !== null;
    });
    upstream.on('data', (chunk) => isSilent || (answers.push(chunk), client.write(chunk)));
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      for (const event of ['end', 'close']) one.on(event, () => isSilent || other.end());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });

  const url = new URL(database);
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: url.href,
    /** All that the database has said so far. */
    answers: () => Buffer.concat(answers).toString(),
    cut() {
      isCut = true;
      for (const silence of silencers) silence();
    },
    /** New connections work again. The old ones stay dead. */
    mend: () => void (isCut = false),
    /** The next append reaches the server but for its last bytes, and nothing comes back. */
    stallAppend: (withheld: number, onStall = () => {}) =>
      new Promise<void>((stalled) => {
        trap = (chunk) => {
          if (!chunk.includes('CALL outlive_journal.append')) return null;
          trap = null;
          onStall();
          stalled();
          return chunk.length - withheld;
        };
      }),
  };
}

/** The message that ends a statement. Until it comes, the server keeps a plain statement's transaction open. */
export const SYNC_BYTES = 5;

export const impatient = (url: string, ms: number): string =>
  `${url}${url.includes('?') ? '&' : '?'}query_timeout=${ms}`;
