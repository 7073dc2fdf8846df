import { onStage, type Stage } from '../support/index.js';
import { builtIn, describeWith } from './built-ins.js';
import { GITEA, giteaPull } from './forge.js';
import { API_KEY, StripeSimulator } from './stripe-simulator.js';

/** The cuts of a `contract test` that must pass. */
async function cutsOf({ cli, config }: Stage, use: string, params: object): Promise<any[]> {
  config.actions.tested = builtIn(use, { timeout: '2m' });
  const run = await cli('contract', 'test', 'tested', '--params', JSON.stringify(params), '--yes', '--json');
  expect(run).toMatchObject({ code: 0 });
  return JSON.parse(run.stdout).cuts;
}

test(
  "Stripe's refund and credit pass on the simulator, with the effects that are reported",
  onStage({}, async (stage) => {
    const stripe = await new StripeSimulator().listen(stage.defer);
    stage.config.providers.stripe = { type: 'stripe', url: stripe.url, apiKey: API_KEY };
    const [charge, customer] = [stripe.charge(), stripe.customer()];
    for (const [use, target, params] of [
      ['stripe.refund', charge, { charge: charge.id }],
      ['stripe.customer_credit', customer, { customer: customer.id, currency: 'usd' }],
    ] as const) {
      expect(await cutsOf(stage, use, { ...params, amount: 100 })).toMatchObject([
        { classification: 'unknown', effects: 0 },
        { classification: 'committed', effects: 1, providerId: target.records[0].id },
        { classification: 'committed', effects: 1, providerId: target.records[1].id },
      ]);
      expect(target.tally).toEqual({ posts: 3, effects: 2 });
    }
  }),
);

describeWith(GITEA.url !== undefined, '.ci/services/gitea.sh')('on a real Gitea', () => {
  test(
    'the merge passes with one pull request, and makes one commit',
    onStage({}, async (stage) => {
      stage.config.providers.gitea = { type: 'gitea', ...GITEA };
      const pull = await giteaPull();
      const cuts = await cutsOf(stage, 'gitea.merge_pull_request', pull.params);
      expect(cuts).toMatchObject([
        { classification: 'absent', effects: 0 },
        { classification: 'committed', effects: 1 },
      ]);
      expect(await pull.gained()).toMatchObject([{ sha: cuts[1].providerId }]);
    }),
  );
});
