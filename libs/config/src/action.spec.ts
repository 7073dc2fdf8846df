import { canonical } from '@outlive/domain';
import { compileAction } from './action.js';
import { creditOf, edited } from './spec/sample.js';

const credit = creditOf(edited('', ''));
const variant = (fields) => compileAction({ ...credit.definition, ...fields });
const scope = (params) => ({ params, operation: { id: 'op_1', uuid: 'u', action: 'credit', key: 'k' } });
const agent = { id: 'agent:a', roles: ['agent' as const] };
const invalid = (text) => expect.objectContaining({ code: 'invalid_params', message: expect.stringContaining(text) });

it('has the same hash when it comes back from the journal, and another when it changes', () => {
  expect(compileAction(JSON.parse(canonical(credit.definition))).hash).toBe(credit.hash);
  expect(variant({ onRepeat: 'allow' }).hash).not.toBe(credit.hash);
});

it('names the parameter that is wrong, and converts nothing', () => {
  expect(() => credit.checkParams({ account: 'a', amount: 1 })).not.toThrow();
  expect(() => credit.checkParams({ account: 'a' })).toThrow(invalid('params.amount is required'));
  expect(() => credit.checkParams({ account: 'a', amount: '1' })).toThrow(invalid('params.amount must be integer'));
});

it('checks formats, decimal multiples and own members, in both dialects', () => {
  const properties = { to: { format: 'email' }, price: { multipleOf: 0.01 } };
  for (const dialect of [{}, { $schema: 'http://json-schema.org/draft-07/schema#' }]) {
    const action = variant({ params: { ...dialect, properties, required: ['constructor'] } });
    expect(() => action.checkParams({ constructor: 1, price: 19.99 })).not.toThrow();
    expect(() => action.checkParams({ constructor: 1, to: 'nobody' })).toThrow(invalid('params.to'));
    expect(() => action.checkParams({})).toThrow(invalid('params.constructor is required'));
  }
});

it('derives a key, or says why it cannot', () => {
  const action = variant({ key: '{{ params.ticket }}' });
  expect([credit.deriveKey({}), action.deriveKey({ ticket: 7 })]).toEqual([null, '7']);
  for (const params of [{}, { ticket: null }, { ticket: '' }, { ticket: [] }, { ticket: 'x'.repeat(256) }]) {
    expect(() => action.deriveKey(params)).toThrow(invalid('key'));
  }
});

it('renders the subject', () => {
  expect(credit.subject(scope({ account: 'a1' }))).toBe('account/a1');
  expect(() => credit.subject(scope({ account: null }))).toThrow(invalid('`params.account` is null'));
});

it('takes the first rule that matches', () => {
  expect(credit.matchRule(scope({ amount: 5000 }), agent)).toMatchObject({ index: 0 });
  expect(credit.matchRule(scope({ amount: 5000.5 }), agent)).toMatchObject({ index: 1 });
  expect(credit.matchRule(scope({ amount: 100_001 }), agent)).toEqual({ rule: null, cause: 'No policy rule matches.' });
});

it.each(['params.blocked', 'params.amount'])(
  'does not pass over the rule %s, which errs, to one that allows',
  (when) => {
    const policy = [
      { when, then: 'deny' },
      { when: "'agent' in principal.roles", then: 'allow' },
    ];
    expect(variant({ policy }).matchRule(scope({ amount: 1 }), agent)).toEqual({
      rule: null,
      cause: expect.stringContaining('rule 1'),
    });
    expect(variant({ policy }).matchRule(scope({ amount: false, blocked: false }), agent)).toMatchObject({ index: 1 });
  },
);
