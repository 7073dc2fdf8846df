import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { creditAction, eventually, guarantees, onStage, reservePort, serving, STACK_TRACE } from '../support/index.js';

test.concurrent(
  'demo crashes a server, and ends with one credit',
  onStage({}, async ({ run }) => {
    const [told, printed] = await Promise.all([run('demo'), run('demo', '--json')]);
    expect(told).toMatchObject({ code: 0, stdout: expect.stringMatching(/kill -9[^]*confirmed[^]*1 credit/) });
    expect(JSON.parse(printed.stdout)).toMatchObject({
      operation: { status: 'confirmed', outcome: { source: 'lookup', recovered: true } },
      retries: [{ answer: 'params_conflict' }, { answer: 'subject_conflict' }, { answer: 'confirmed' }],
      ledger: [{ amount: 2500 }],
    });
  }),
);

test.concurrent(
  'serve in an empty folder writes a starter, whose first request is confirmed and outlasts a restart',
  onStage({}, async ({ start, dir, defer }) => {
    const env = { OUTLIVE_PORT: '0', OUTLIVE_SANDBOX_PORT: String(await reservePort(defer)) };
    const first = await serving(start(['serve'], { env }));
    const [, body] = await eventually('the suggested request', () => /-d '(.+)'/.exec(first.said.stderr));
    const key = readFileSync(join(dir, 'data/agent.key'), 'utf8').trim();
    // As curl -d sends it.
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/x-www-form-urlencoded' };
    async function propose({ url }: { url: string }) {
      const response = await fetch(`${url}/v1/operations?wait=40`, { method: 'POST', headers, body });
      return [response.status, ((await response.json()) as any).status];
    }
    expect(await propose(first)).toEqual([201, 'confirmed']);
    expect(statSync(join(dir, 'outlive.yaml')).mode & 0o077).toBe(0);
    expect(await first.kill('SIGINT')).toMatchObject({ code: 0, output: expect.not.stringContaining(key) });
    expect(await propose(await serving(start(['serve'], { env })))).toEqual([200, 'confirmed']);
  }),
);

test.concurrent(
  "check prints each action's guarantee, and asks the provider nothing",
  onStage({}, async ({ cli, config, billing }) => {
    config.actions = Object.fromEntries(guarantees.map((guarantee, n) => [`credit_${n}`, creditAction(guarantee)]));
    const [told, printed] = await Promise.all([cli('check'), cli('check', '--json')]);
    expect(told).toMatchObject({ code: 0, stdout: expect.stringMatching(guarantees.join('[^]*')) });
    expect(JSON.parse(printed.stdout).actions).toMatchObject(guarantees.map((guarantee) => ({ guarantee })));
    expect(billing.posts).toEqual([]);
    expect(told.stderr).toContain('There is no journal at');
    expect(JSON.parse(printed.stdout).open).toBeNull();
  }),
);

const mistakes: [string, (credit: any) => unknown, RegExp][] = [
  ['a misspelt key', (credit) => (credit.contract.timout = '1s'), /timout[^]*timeout/],
  ['a broken expression', (credit) => (credit.policy[0].when = 'params.amount <='), /policy/],
  ['an unknown provider', (credit) => (credit.provider = 'nowhere'), /nowhere/],
  ['a missing key', (credit) => delete credit.contract.lookup.match, /match/],
  ['a missing variable', (credit) => (credit.description = '${NOT_SET_ANYWHERE}'), /NOT_SET_ANYWHERE/],
];

for (const [name, make, message] of mistakes) {
  test.concurrent(
    `serve names ${name} in the configuration`,
    onStage({ edit: (config) => make(config.actions.credit) }, async ({ cli }) => {
      const { code, stderr } = await cli('serve');
      expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
      expect(stderr).not.toMatch(STACK_TRACE);
    }),
  );
}

test.concurrent(
  'wrong usage exits with 2, and says what is wrong',
  onStage({}, async ({ run, dir }) => {
    const says = (message: RegExp) => ({ code: 2, stderr: expect.stringMatching(message) });
    expect(await run('serv')).toMatchObject(says(/serv\b/));
    expect(await run('serve', '--config', 'missing.yaml')).toMatchObject(says(/missing\.yaml/));
    writeFileSync(
      join(dir, 'outlive.yaml'),
      'namespace: test\nactions:\n  credit:\n    subject: {{ params.account }}\n',
    );
    expect(await run('check')).toMatchObject(says(/quot/i));
  }),
);
