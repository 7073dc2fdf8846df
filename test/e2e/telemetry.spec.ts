import { join } from 'node:path';
import {
  creditAction,
  does,
  eventually,
  keyOf,
  logsAt,
  onStage,
  SETTLE,
  SHORT_TIMEOUT,
  spansAt,
  startReceiver,
} from '../support/index.js';

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const CALLER = '00f067aa0ba902b7';
const LANGFUSE = '/api/public/otel';

async function proposeWithin(url: string, traceparent: string, account: string): Promise<any> {
  const response = await fetch(`${url}/v1/operations`, {
    method: 'POST',
    headers: { authorization: `Bearer ${keyOf('agent:a')}`, traceparent },
    body: JSON.stringify({ action: 'credit', key: account, params: { account, amount: 1 } }),
  });
  return response.json();
}

test(
  'Langfuse and ClickStack are sent spans and logs that name the operation, and hold no payload',
  onStage({}, async ({ config, defer, serve, billing }) => {
    const receiver = await startReceiver(defer);
    config.telemetry = {
      collectors: {
        langfuse: { type: 'langfuse', url: receiver.url, publicKey: 'pk-lf-1', secretKey: 'sk-lf-2' },
        clickstack: { type: 'clickstack', url: `${receiver.url}/v1/traces`, key: 'ingestion-key' },
      },
      links: { Langfuse: 'https://langfuse.example/traces/{{ traceId }}?q={{operationId}}&from={{ from }}' },
    };
    const server = await serve();
    const account = billing.open({ script: [does.commitThen500], lookupStatus: 503 });
    const params = { account: account.id, amount: 1, memo: 'a private memo' };
    const operation = await server.create(account, { key: 'ticket-1', params });
    await eventually('a lookup', () => account.lookups.length > 0);
    account.lookupStatus = 200;
    await server.reaches(operation, 'confirmed');
    const { id, createdAt } = operation;
    const traceId = id.slice(3);
    const url = `https://langfuse.example/traces/${traceId}?q=${id}&from=${Date.parse(createdAt) - 60_000}`;
    expect(await server.get(`/v1/operations/${id}/trace`)).toEqual({
      traceId,
      parentSpanId: null,
      links: [{ name: 'Langfuse', url }],
    });
    await server.kill('SIGTERM');

    const [spans, logs] = [spansAt(receiver), logsAt(receiver)];
    const [root, ...others] = spans;
    expect(root.name).toBe('proposed credit');
    expect(root.parentSpanId).toBeUndefined();
    expect(new Set(others.map(({ parentSpanId }) => parentSpanId))).toEqual(new Set([root.spanId]));
    expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(spans.length);
    expect(spans.find(({ name }) => name === 'attempt credit')).toMatchObject({
      status: { code: 2, message: 'HTTP 500' },
      attributes: { 'http.response.status_code': 500, 'outlive.finding': 'unknown' },
    });
    const lookups = spans.filter(({ name }) => name === 'lookup credit');
    expect([lookups[0].status.code, lookups.at(-1).status.code]).toEqual([2, 0]);
    expect(spans.at(-1).attributes).toMatchObject({ 'outlive.status': 'confirmed', 'outlive.source': 'lookup' });
    expect(logs.map(({ body }) => body.stringValue)).toEqual(
      expect.arrayContaining(['unknown', 'a lookup failed, and proves nothing', 'confirmed']),
    );
    for (const item of [...spans, ...logs]) {
      const attributes = { 'outlive.operation.id': id, 'langfuse.trace.metadata.operation_id': id };
      expect(item).toMatchObject({ traceId, attributes });
    }

    expect(spansAt(receiver, LANGFUSE)).toEqual(spans);
    expect(Object.fromEntries(receiver.received.map(({ path, headers }) => [path, headers.authorization]))).toEqual({
      [`${LANGFUSE}/v1/traces`]: `Basic ${btoa('pk-lf-1:sk-lf-2')}`,
      '/v1/traces': 'ingestion-key',
      '/v1/logs': 'ingestion-key',
    });
    const toLangfuse = receiver.received.find(({ path }) => path.startsWith(LANGFUSE));
    expect(toLangfuse?.headers['x-langfuse-ingestion-version']).toBe('4');
    const everything = receiver.received.map(({ text }) => text).join();
    for (const secret of [params.memo, `"${account.id}"`, `/${account.id}`, billing.token])
      expect(everything).not.toContain(secret);
  }),
);

test(
  "the caller's trace goes on after a crash",
  onStage({ actions: { credit: creditAction('reconciled', { timeout: SHORT_TIMEOUT }) } }, async (stage) => {
    const account = stage.billing.open({ script: [does.commitThenHang] });
    const first = await stage.serve();
    const operation = await proposeWithin(first.url, `00-${TRACE}-${CALLER}-01`, account.id);
    await eventually('the request', () => account.ledger.length > 0);
    await first.kill();

    const receiver = await startReceiver(stage.defer);
    stage.config.telemetry = { collectors: { any: { url: receiver.url, headers: { 'X-Team': 'a' } } } };
    const second = await stage.serve();
    await second.reaches(operation, 'confirmed');
    const untraced = await proposeWithin(second.url, `00-${'0'.repeat(32)}-${CALLER}-01`, stage.billing.open().id);
    expect((await second.get(`/v1/operations/${untraced.id}/trace`)).traceId).toBe(untraced.id.slice(3));
    await second.kill('SIGTERM');

    const isOurs = ({ attributes }: any) => attributes['outlive.operation.id'] === operation.id;
    const spans = spansAt(receiver).filter(isOurs);
    expect(spans[0]).toMatchObject({ name: 'proposed credit', parentSpanId: CALLER });
    expect(spans.at(-1)).toMatchObject({
      parentSpanId: spans[0].spanId,
      attributes: { 'outlive.status': 'confirmed' },
    });
    expect(new Set([...spans, ...logsAt(receiver).filter(isOurs)].map(({ traceId }) => traceId))).toEqual(
      new Set([TRACE]),
    );
    expect(receiver.received[0]?.headers['x-team']).toBe('a');
  }),
);

test(
  'a collector that never answers holds up no operation, and no shutdown',
  onStage({}, async ({ config, defer, serve, billing }) => {
    const receiver = await startReceiver(defer);
    receiver.status = null;
    config.telemetry = { collectors: { dead: { url: receiver.url } } };
    const server = await serve();
    await server.create(billing.open(), SETTLE);
    await eventually('an export', () => receiver.received.length > 0);
    expect((await server.create(billing.open(), SETTLE)).status).toBe('confirmed');
    const { code, output } = await server.kill('SIGTERM');
    expect(code).toBe(0);
    expect(output).toMatch(/"collector":"dead".*telemetry is being lost/);
  }),
);

test(
  'without a collector, none of OpenTelemetry is loaded',
  onStage({}, async ({ config, serve, billing }) => {
    config.telemetry = { links: { Traces: 'https://traces.example/{{ traceId }}' } };
    const server = await serve({ preload: join(__dirname, 'loaded.mjs') });
    await server.create(billing.open(), SETTLE);
    const { stderr } = await server.kill('SIGTERM');
    expect(stderr).toContain('fastify');
    expect(stderr).not.toContain('@opentelemetry');
  }),
);
