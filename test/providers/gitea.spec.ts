// Against a real Gitea, and judged by its commits.
import { faultProxy, type FaultProxy } from '../support/fault-proxy.js';
import { accepted, eventually, onStage, refused, sharedScene, sleep, type Stage } from '../support/index.js';
import { builtIn, create, describeWith, propose } from './built-ins.js';
import { GITEA, giteaPull } from './forge.js';

const USE = 'gitea.merge_pull_request';
const actions = {
  merge: builtIn(USE),
  short: builtIn(USE, { timeout: '10s', authoritativeAfter: '5s' }),
  asked: builtIn(USE, {}, { policy: [{ then: 'require_approval' }] }),
};

const suite = describeWith(GITEA.url !== undefined, '.ci/services/gitea.sh');

function scene() {
  const parts = {} as { proxy: FaultProxy };
  async function edit(config: any, { defer }: Stage) {
    parts.proxy = await faultProxy(GITEA.url!, defer);
    config.providers.gitea = { type: 'gitea', url: parts.proxy.url, token: GITEA.token };
  }
  return Object.assign(parts, { options: { actions, edit } });
}

suite('Gitea', () => {
  const parts = scene();
  const it = sharedScene(parts.options);

  it('merges once, and is one subject in any letter case', async ({ server }) => {
    const pull = await giteaPull();
    const operation = await server.reaches(
      await create(server, 'merge', { ...pull.params, MergeTitleField: 'Ünï' }),
      'confirmed',
    );
    expect(await pull.gained()).toMatchObject([
      { sha: operation.outcome!.providerId, commit: { message: `Ünï\n\nOperation-Id: ${operation.id}\n` } },
    ]);
    expect(operation).toMatchObject({ guarantee: 'reconciled', outcome: { source: 'response' } });
    refused(await propose(server, 'merge', { ...pull.params, owner: 'BOT' }), 409, 'subject_conflict');
  });

  for (const method of ['merge', 'rebase-merge']) {
    it(`finds a ${method} whose answer was lost`, async ({ server }) => {
      const pull = await giteaPull();
      parts.proxy.plan(pull.repo, 'lose answer');
      const operation = await server.reaches(
        await create(server, 'merge', { ...pull.params, Do: method }),
        'confirmed',
      );
      expect(operation.outcome).toMatchObject({
        providerId: (await pull.call('GET', '/branches/main')).commit.id,
        recovered: true,
      });
      expect(parts.proxy.writesWith(pull.repo)).toHaveLength(1);
    });
  }

  it("does not take somebody else's merge for its own", async ({ server }) => {
    const pull = await giteaPull();
    parts.proxy.plan(pull.repo, 'lose request');
    const operation = await server.reaches(await create(server, 'short', pull.params), 'unknown');
    accepted(await server.command(operation, 'revoke', { reason: 'so that no resend races the other merge' }));
    await pull.call('POST', '/pulls/1/merge', { Do: 'squash' });
    accepted(await server.approve(await server.reaches(operation, 'proposed')));
    const blocked = await server.reaches(operation, 'blocked', 'precondition_failed');
    expect(blocked).toMatchObject({ effect: 'none', state: { state: 'merged' } });
    expect([(await pull.gained()).length, parts.proxy.writesWith(pull.repo).length]).toEqual([1, 1]);
  });

  it('binds an approval to the head and to the base', async ({ server }) => {
    const [pushed, retargeted] = [await giteaPull(), await giteaPull()];
    const asked = [await create(server, 'asked', pushed.params), await create(server, 'asked', retargeted.params)];
    const head = await pushed.commit('more.txt', 'topic');
    await eventually('the new head', async () => (await pushed.call('GET', '/pulls/1')).head.sha === head);
    await retargeted.call('POST', '/branches', { new_branch_name: 'release' });
    await retargeted.call('PATCH', '/pulls/1', { base: 'release' });
    for (const operation of asked) {
      accepted(await server.approve(operation));
      await server.reaches(operation, 'blocked', 'precondition_failed');
    }
    expect([pushed, retargeted].flatMap(({ repo }) => parts.proxy.writesWith(repo))).toEqual([]);
  });
});

suite('Gitea, cut short', () => {
  const parts = scene();

  test(
    '30 squash merges, cut at varied moments, leave one commit each and a true status',
    onStage(parts.options, async ({ serve }) => {
      const { proxy } = parts;
      let server = await serve();
      const timed = await giteaPull();
      const began = Date.now();
      await timed.call('POST', '/pulls/1/merge', { Do: 'squash' });
      const mergeTime = Date.now() - began;

      const merges = [];
      for (let i = 0; i < 30; i++) {
        const pull = await giteaPull();
        const kills = i % 5 === 2;
        const cut = new Promise((done) =>
          proxy.plan(pull.repo, (hangUp) =>
            sleep((1.2 * mergeTime * i) / 29).then(() => done(kills ? server.kill() : hangUp())),
          ),
        );
        // A kill may take the answer to the proposal too, and an agent would repeat it.
        const proposal = () => propose(server, 'short', pull.params, { key: pull.repo });
        await Promise.all([proposal().catch(() => {}), cut]);
        if (kills) server = await serve();
        merges.push({ pull, operation: (await proposal()).body });
      }

      for (const { pull, operation } of merges) {
        const { outcome } = await server.reaches(operation, 'confirmed');
        const gained = await pull.gained();
        expect(gained.map(({ commit }) => commit.message)).toEqual([expect.stringContaining(operation.id)]);
        expect([gained[0].sha, null]).toContain(outcome!.providerId);
      }
      const settled = await server.list('limit=100');
      expect(settled.some(({ attempts }) => attempts[0]!.finding === 'absent')).toBe(true);
      expect(settled.some(({ outcome }) => outcome!.recovered)).toBe(true);
    }),
    600_000,
  );
});
