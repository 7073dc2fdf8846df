import { reply, scopeOf, scripted } from '../spec/fixtures.js';

const preflight = {
  request: { path: '/account' },
  state: { balance: 'response.body.balance' },
  require: [
    { that: 'state.balance >= 0', else: 'Overdrawn.' },
    { that: 'state.balance >= params.amount', else: 'Too little.' },
  ],
};
const read = (outcome) => scripted({ preflight }, [outcome]).contract.preflight.read(scopeOf({ amount: 5 }));

it.each([
  ['5', 5, null],
  ['4.5', 4.5, 'Too little.'],
  ['-1', -1, 'Overdrawn.'],
  ['9007199254740993', '9007199254740993', null],
])('reads a balance of %s, and names the first unmet requirement', async (written, balance, unmet) => {
  expect(await read(reply(200, `{"balance":${written}}`))).toEqual({ readable: true, state: { balance }, unmet });
});

it.each([
  ['status 404', reply(404, { balance: 5 })],
  ['response.body.balance', reply(200, {})],
  ['state.balance >= 0', reply(200, { balance: 'five' })],
  ['64 KiB', reply(200, { balance: 'x'.repeat(70_000) })],
  ['refused', { kind: 'unwritten', unreachable: true, detail: 'refused' }],
])('is unreadable, and says why: %s', async (cause, outcome) => {
  expect(await read(outcome)).toEqual({ readable: false, detail: expect.stringContaining(cause) });
});
