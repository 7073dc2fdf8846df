import { parseConfig } from '../config.js';

const secret = Buffer.alloc(24, 7).toString('base64');
const principals = [{ id: 'agent:a', roles: ['agent'], key: 'k'.repeat(40) }];
const parse = (more: object) =>
  parseConfig(JSON.stringify({ namespace: 'n', principals, ...more }), { directory: '/', env: {} });
const collector = (settings: object) => ({ telemetry: { collectors: { c: settings } } });
const endpoint = (settings: object) => ({ notifications: { e: { url: 'http://h/', secret, ...settings } } });

test.each(['https://h/lf', 'https://h/lf/', 'https://h/lf/api/public/otel', 'https://h/lf/api/public/otel/v1/traces'])(
  'Langfuse is found at %s',
  (url) => {
    const { telemetry } = parse(collector({ type: 'Langfuse', url, publicKey: 'p', secretKey: 's' }));
    expect(telemetry?.collectors.get('c')).toMatchObject({
      traces: 'https://h/lf/api/public/otel/v1/traces',
      logs: null,
    });
  },
);

test('a secret is the same with and without its prefix', () => {
  for (const given of [secret, `whsec_${secret}\n`])
    expect(parse(endpoint({ secret: given })).notifications.get('e')?.secret).toEqual(Buffer.alloc(24, 7));
});

test.each([
  [collector({ url: 'h:4318' }), /collectors\.c\.url: .*http:\/\//],
  [collector({ url: 'http://user:pass@h' }), /no credentials/],
  [collector({ url: 'http://h', key: 'k' }), /key: unknown key/],
  [collector({ type: 'langfuse', url: 'http://h', publicKey: 'p' }), /secretKey: this is required/],
  [{ telemetry: { links: { l: 'javascript:{{ traceId }}' } } }, /links\.l: .*http:\/\//],
  [{ telemetry: { links: { l: 'http://h/{{ traceID }}' } } }, /cannot hold "traceID".*traceId/],
  [endpoint({ secret: 'hunter2' }), /secret: .*24 bytes/],
  [endpoint({ events: ['setled'] }), /settled/],
  [endpoint({ actions: ['credit'] }), /no action "credit"/],
])('%j is refused', (settings, message) => expect(() => parse(settings)).toThrow(message));
