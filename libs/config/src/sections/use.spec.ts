import { parseConfig } from '../config.js';

const STRIPE = { type: 'stripe', apiKey: 'sk_test_0123456789' };

function read(provider: object, action: object = { use: 'stripe.refund' }) {
  const principals = [{ id: 'a', roles: ['agent'], key: 'k'.repeat(16) }];
  const file = {
    namespace: 'test',
    principals,
    providers: { it: provider },
    actions: { act: { provider: 'it', policy: [], ...action } },
  };
  const { providers, actions } = parseConfig(JSON.stringify(file), { directory: '/', env: {} });
  return { provider: providers.get('it'), definition: actions.get('act')!.definition };
}

test('a built-in takes clocks and a description, and its definition holds no secret', () => {
  const action = { use: 'stripe.refund', description: 'Ours.', contract: { timeout: '3s' } };
  const { definition } = read({ ...STRIPE, webhookSecret: 'whsec_0123456789' }, action);
  expect(definition).toMatchObject({ description: 'Ours.', contract: { timeout: 3000, retryFor: 86_400_000 } });
  expect(JSON.stringify(definition)).not.toContain('0123456789');
});

test.each([
  ['sk_test_1', false],
  ['sk_live_1', true],
  ['rk_live_1', true],
])('%s is live: %s', (apiKey, live) => {
  expect(read({ ...STRIPE, apiKey }).provider).toMatchObject({ live });
});

test.each([
  [STRIPE, {}, /use: this is required on a stripe provider/],
  [STRIPE, { use: 'stripe.refunds' }, /nearest is "stripe.refund"/],
  [STRIPE, { use: 'github.merge_pull_request' }, /needs a provider of type github/],
  [STRIPE, { use: 'stripe.refund', subject: 'x' }, /brings its own/],
  [STRIPE, { use: 'stripe.refund', contract: { authoritativeAfter: '1s' } }, /authoritativeAfter: unknown key/],
  [{ ...STRIPE, apiKey: 'pk_test_1' }, undefined, /publishable/],
  [{ type: 'gitea', token: 't' }, undefined, /url: this is required/],
])('%j with %j is refused', (provider, action, message) => {
  expect(() => read(provider, action)).toThrow(message);
});
