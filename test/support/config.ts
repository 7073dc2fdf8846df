import type { Billing } from './billing.js';

export const guarantees = ['idempotent', 'reconciled', 'at-most-once'] as const;
export type Guarantee = (typeof guarantees)[number];

const ROLES = {
  'agent:a': ['agent'],
  'agent:b': ['agent'],
  'user:approver': ['approver'],
  'user:second': ['approver'],
  'user:operator': ['operator'],
  'user:auditor': ['auditor'],
  'user:admin': ['admin'],
  'user:all': ['agent', 'approver', 'operator'],
};

export const keyOf = (id: string) => `key-for-${id.replace(':', '-')}-0123456789abcdef0123456789`;

export const principal = (id: string, roles: string[], more?: object) => ({ id, roles, key: keyOf(id), ...more });

export const provider = ({ url }: Billing, more?: object) => ({
  type: 'http',
  url,
  headers: { Authorization: 'Bearer ${BILLING_TOKEN}' },
  ...more,
});

const finding = "record.state == 'done' ? 'committed' : record.state == 'failed' ? 'failed' : 'pending'";

export const lookup = {
  request: { method: 'GET', path: '/credits', query: { account: '{{ params.account }}', cursor: '{{ cursor }}' } },
  records: 'response.body.data',
  cursor: 'response.body.next',
  match: 'record.reference == operation.id',
  id: 'record.id',
  finding,
};

export const poll = {
  request: { method: 'GET', path: '/credits/{{ operation.providerId }}' },
  records: '[response.body]',
  match: 'record.reference == operation.id',
  id: 'record.id',
  finding,
};

export const preflight = {
  request: { method: 'GET', path: '/accounts/{{ params.account }}' },
  state: { status: 'response.body.status', balance: 'response.body.balance' },
  require: [{ that: "state.status == 'active'", else: 'The account is closed.' }],
  unchanged: ['balance'],
};

/** The `timeout` for a test that must sit out a lease or a proof of absence. Others keep the long one, which load cannot hit. */
export const SHORT_TIMEOUT = '2s';

/** An amount that waits for approval. */
export const LARGE = 20_000;

/** Up to 5,000 is allowed, up to 100,000 needs approval, more is denied. In `contract`, undefined removes a key. */
export const creditAction = (guarantee: Guarantee, contract?: object, more?: object): any => ({
  provider: 'billing',
  description: 'Credit an account.',
  params: {
    type: 'object',
    required: ['account', 'amount'],
    properties: { account: { type: 'string' }, amount: { type: 'integer', minimum: 1 }, memo: {} },
  },
  subject: 'account/{{ params.account }}',
  policy: [
    { when: 'params.amount <= 5000', then: 'allow' },
    { when: 'params.amount <= 100000', then: 'require_approval' },
  ],
  contract: {
    version: '2026-01',
    timeout: '30s',
    backoff: { min: '50ms', max: '300ms' },
    request: {
      method: 'POST',
      path: '/accounts/{{ params.account }}/credits',
      json: {
        amount: '{{ params.amount }}',
        reference: '{{ operation.id }}',
        memo: '{{ has(params.memo) ? params.memo : null }}',
      },
    },
    response: [
      { when: 'response.status == 201', finding: 'committed', id: 'response.body.id' },
      { when: 'response.status == 202', finding: 'pending', id: 'response.body.id' },
      { when: 'response.status == 422', finding: 'failed' },
      { when: 'response.status == 429', finding: 'retryable' },
    ],
    ...(guarantee === 'reconciled' && { lookup: { ...lookup, authoritativeAfter: '1s' } }),
    ...(guarantee === 'idempotent' && {
      lookup: { ...lookup },
      idempotency: {
        header: 'Idempotency-Key',
        retention: '24h',
        replayed: "'idempotent-replayed' in response.headers",
      },
    }),
    ...contract,
  },
  ...more,
});

export const baseConfig = (billing: Billing): any => ({
  listen: '127.0.0.1:0',
  namespace: 'test',
  clockSkew: '100ms',
  principals: Object.entries(ROLES).map(([id, roles]) => principal(id, roles)),
  providers: { billing: provider(billing) },
  actions: { credit: creditAction('reconciled') },
});
