// Stands between Outlive and a provider that has no faults of its own to offer.
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Defer } from './ports.js';

export interface Passage {
  method: string;
  path: string;
  body: string;
}

export type Fault =
  | 'lose request'
  | 'lose answer'
  /** The provider acts, and a gateway says this in its place. */
  | { status: number; body: string }
  /** Called once the provider has the request, whose answer is held back. `hangUp` closes both connections. */
  | ((hangUp: () => void) => unknown);

export async function faultProxy(target: string, defer: Defer) {
  const writes: Passage[] = [];
  const planned: { within: string; fault: Fault }[] = [];

  const server = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming).catch(() => null);
    if (body === null) return;
    const { method, url: path, headers } = incoming as Required<typeof incoming>;
    let fault: Fault | undefined;
    if (method !== 'GET') {
      writes.push({ method, path, body: String(body) });
      const index = planned.findIndex(({ within }) => `${path} ${String(body)}`.includes(within));
      if (index >= 0) fault = planned.splice(index, 1)[0]!.fault;
    }
    const hangUp = () => void outgoing.destroy();
    if (fault === 'lose request') return hangUp();

    const upstream = forward(target, { method, path, headers, agent: false }, (answer) => {
      answer.on('error', hangUp);
      if (fault === 'lose answer') hangUp();
      else if (typeof fault === 'object') outgoing.writeHead(fault.status).end(fault.body);
      else if (!fault) answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers));
    });
    // The provider sees a caller's death as it would without a proxy.
    outgoing.on('close', () => upstream.destroy());
    upstream.on('error', hangUp).end(body, () => typeof fault === 'function' && fault(hangUp));
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  defer(() => (server.closeAllConnections(), server.close()));

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** For the next write whose path or body holds `within`. */
    plan: (within: string, fault: Fault) => void planned.push({ within, fault }),
    writesWith: (within: string) => writes.filter(({ path, body }) => `${path} ${body}`.includes(within)),
  };
}

export type FaultProxy = Awaited<ReturnType<typeof faultProxy>>;
