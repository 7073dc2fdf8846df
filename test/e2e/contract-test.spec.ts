import { creditAction, does, lookup, onStage, poll, preflight, STACK_TRACE, type Stage } from '../support/index.js';

const PARAMS = ['--params', '{"account":"a1","amount":100}'];

async function tested({ cli }: Stage, ...more: string[]) {
  const { code, stdout, stderr } = await cli('contract', 'test', 'credit', ...PARAMS, '--yes', '--json', ...more);
  if (code === 2) throw new Error(stderr);
  const report = JSON.parse(stdout);
  const outcomes = report.cuts.map(({ cut, classification, effects }: any) => [cut, classification, effects]);
  return { code, report, outcomes, problems: report.cuts.flatMap(({ problems }: any) => problems).join('\n') };
}

const claiming = (...args: Parameters<typeof creditAction>) => ({ actions: { credit: creditAction(...args) } });

test(
  'a true contract passes, and the report agrees with the ledger',
  onStage(
    claiming('idempotent', { lookup: { ...lookup, authoritativeAfter: '20s' }, poll, preflight }),
    async (stage) => {
      const account = stage.billing.open({ listLagMs: 300 });
      const { code, report, outcomes } = await tested(stage);
      expect(outcomes).toEqual([
        ['lost_request', 'absent', 0],
        ['lost_answer', 'committed', 1],
        ['repeated_key', 'committed', 1],
      ]);
      expect([code, report.passed, account.posts.length]).toEqual([0, true, 3]);
      expect(account.ledger).toMatchObject(
        report.cuts.slice(1).map(({ operation, providerId }: any) => ({ id: providerId, reference: operation.id })),
      );
      const steps = report.cuts[1].timeline.map(({ step, result }: any) => `${step}: ${result}`);
      expect(steps.slice(1, 3)).toEqual([
        expect.stringMatching(/^attempt 1: unknown/),
        expect.stringMatching(/lost answer: committed/),
      ]);
      expect(JSON.stringify(report)).not.toContain(stage.billing.token);
    },
  ),
);

test.each([
  ['a lookup', {}],
  ['ids alone', { lookup: undefined }],
  ['a lookup alone', { response: [{ when: 'response.status == 201', finding: 'committed' }] }],
])('a claim of keys fails on a provider that ignores them, as shown by %s', (_, contract) =>
  onStage(claiming('idempotent', contract), async (stage) => {
    const account = stage.billing.open({ honoursKeys: false });
    const { code, report, outcomes, problems } = await tested(stage);
    expect([code, outcomes[2]]).toEqual([1, ['repeated_key', 'unknown', 2]]);
    expect(problems).toMatch(/the same key made 2 effects/);
    expect(account.ledger).toHaveLength(report.cuts[1].effects + 2);
  })(),
);

test(
  'a lookup that is later than it claims fails, and its delay is measured',
  onStage(claiming('reconciled', { lookup: { ...lookup, authoritativeAfter: '100ms' } }), async (stage) => {
    const account = stage.billing.open({ listLagMs: 3000 });
    const { code, report, problems } = await tested(stage);
    expect([code, account.posts.length]).toEqual([1, 1]);
    expect(problems).toMatch(/authoritativeAfter claims 100 ms/);
    expect(report.lookupLag.lastMissedAfter).toBeLessThanOrEqual(3000);
    expect(report.lookupLag.firstSeenAfter).toBeGreaterThan(report.lookupLag.lastMissedAfter);
  }),
);

test.each([
  ['matches too much', { lookup: { ...lookup, match: 'record.amount == params.amount' } }, /request that never left/],
  ['matches nothing', { lookup: { ...lookup, match: 'record.id == operation.id' } }, /did not show the effect/],
  ['gives another id', { lookup: { ...lookup, id: 'record.reference' } }, /would read as two effects/],
  [
    'takes an effect for none',
    { response: [{ when: 'true', finding: 'retryable' }] },
    /but the lookup shows an effect/,
  ],
  ['cannot read a success', { response: [{ when: 'false', finding: 'committed' }] }, /does not recognise/],
])('a contract that %s fails', (_, contract, problem) =>
  onStage(claiming('reconciled', contract), async (stage) => {
    expect(await tested(stage, '--wait', '200ms')).toMatchObject({ code: 1, problems: expect.stringMatching(problem) });
  })(),
);

test(
  'nothing is made without consent, on a live provider, or from params that will not do',
  onStage(claiming('reconciled', { preflight }), async ({ cli, billing, config }) => {
    async function refuses(message: RegExp, ...args: string[]) {
      const { code, stderr } = await cli('contract', 'test', ...args);
      expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
      expect(stderr).not.toMatch(STACK_TRACE);
    }
    const account = billing.open({ status: 'closed', otherwise: does.status(422) });
    await refuses(/makes real effects on billing[^]*give --yes/, 'credit', ...PARAMS);
    await refuses(/no action "debit"/, 'debit', ...PARAMS, '--yes');
    await refuses(/--params: .*amount/, 'credit', '--params', '{"account":"a1"}', '--yes');
    await refuses(/The account is closed/, 'credit', ...PARAMS, '--yes');
    account.status = 'active';
    config.providers.billing.live = true;
    await refuses(/billing is live/, 'credit', ...PARAMS, '--yes');
    config.providers.billing.live = false;
    config.providers.stripe = { type: 'stripe', url: billing.url, apiKey: 'rk_live_example' };
    config.actions.refund = { provider: 'stripe', use: 'stripe.refund', policy: [] };
    await refuses(/stripe is live/, 'refund', '--params', '{"charge":"ch_1","amount":1}', '--yes');
    expect(billing.posts).toEqual([]);

    await refuses(/did not take the request: failed/, 'credit', ...PARAMS, '--yes');
  }),
);
