// The other ends of what a server tells the outside: a reader of its feed, and a receiver of webhooks or OTLP.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { keyOf } from './config.js';
import { eventually } from './eventually.js';
import type { Defer } from './ports.js';

export async function openFeed({ url }: { url: string }, { as = 'user:auditor', after = '' } = {}) {
  const hangUp = new AbortController();
  const headers = { authorization: `Bearer ${keyOf(as)}`, ...(after && { 'last-event-id': after }) };
  const response = await fetch(`${url}/v1/feed`, { headers, signal: hangUp.signal });
  const feed = { response, changes: [] as any[], lastId: '', close: () => hangUp.abort() };
  async function read() {
    let rest = '';
    for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
      const blocks = (rest + chunk).split('\n\n');
      rest = blocks.pop()!;
      for (const block of blocks) {
        feed.lastId = /^id: (.*)$/m.exec(block)?.[1] ?? feed.lastId;
        const data = /^data: (.*)$/m.exec(block)?.[1];
        if (data) feed.changes.push({ id: feed.lastId, ...JSON.parse(data) });
      }
    }
    return 'ended';
  }
  return Object.assign(feed, {
    ended: response.ok ? read().catch(() => 'broken') : null,
    sees: ({ id }: { id: string }, status: string) =>
      eventually(`${id} to be ${status} in the feed`, () =>
        feed.changes.find((change) => change.operation === id && change.status === status),
      ),
  });
}

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  text: string;
  body: any;
  /** Null when it was left hanging. */
  status: number | null;
}

export async function startReceiver(defer: Defer) {
  const receiver = { url: '', status: 200 as number | null, received: [] as Received[] };
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const { status } = receiver;
    receiver.received.push({
      path: request.url!,
      headers: request.headers,
      text: body,
      body: JSON.parse(body),
      status,
    });
    if (status !== null) response.writeHead(status, { 'content-type': 'application/json' }).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return receiver;
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

const flatten = (item: any) => ({
  ...item,
  attributes: Object.fromEntries(item.attributes.map(({ key, value }: any) => [key, Object.values(value)[0]])),
});

const otlp =
  (signal: string, resources: string, scopes: string, items: string) =>
  ({ received }: Receiver, base = ''): any[] =>
    received
      .filter(({ path }) => path === `${base}/v1/${signal}`)
      .flatMap(({ body }) => body[resources])
      .flatMap((resource) => resource[scopes])
      .flatMap((scope) => scope[items].map(flatten));

export const spansAt = otlp('traces', 'resourceSpans', 'scopeSpans', 'spans');
export const logsAt = otlp('logs', 'resourceLogs', 'scopeLogs', 'logRecords');
