import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

export type Defer = (cleanUp: () => unknown) => void;

const bind = (port: number) =>
  new Promise<Server | null>((done, fail) => {
    const server = createServer((socket) => socket.destroy());
    server.on('error', (error: NodeJS.ErrnoException) => (error.code === 'EADDRINUSE' ? done(null) : fail(error)));
    server.listen(port, '127.0.0.1', () => done(server));
  });
const release = (server: Server | null) => server && new Promise((done) => server.close(done));

/**
 * A port that stays the caller's while nothing listens on it, as in an outage. It is even, and below the range that the
 * system hands out; holding the odd port above it keeps tests in other processes away.
 */
export async function reservePort(defer: Defer): Promise<number> {
  for (;;) {
    const port = 2 * randomInt(5500, 8000);
    const marker = await bind(port + 1);
    const trial = marker && (await bind(port));
    await release(trial ?? marker);
    if (!trial) continue;
    defer(() => release(marker));
    return port;
  }
}
