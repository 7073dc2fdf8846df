import { operationId } from '@outlive/domain';
import { Intervene, Propose } from '@outlive/engine';
import { ACCOUNTS, AMOUNTS, NAMESPACE, OPERATOR, type Setup } from './configuration.js';
import { storyOf } from './simulate.js';
import { Stage } from './stage.js';
import { World } from './world.js';

const NO_WAIT = { seconds: 0, untilSettled: false };

/** How long after the rival sets out the success is heard of: from before its first read until after its answer. */
const DELAYS = Array.from({ length: 40 }, (_, index) => 3 * index - 30);

/** Two replicas, no faults, and no callers but the script. */
class Script extends Stage {
  private release: () => void;

  constructor(setup: Setup, commitsWhole: boolean) {
    const quiet = { calmAt: 0, intents: 0, meddling: 0, pauses: false, work: false, evasion: false, revival: false };
    super(new World(1, true, { ...quiet, setup, commitsWhole, releases: ['first'], replicas: 2, rates: new Map() }));
  }

  propose(
    key: string,
    { action = 'credit', ...links }: Record<string, string> = {},
    amount: number = AMOUNTS.small,
  ): string {
    const params = { account: ACCOUNTS.usual, amount };
    const [input, id] = [{ action, key, params, ...links }, operationId(NAMESPACE, action, key)];
    this.witness.askedAt.set(id, this.world.step);
    this.cluster.call({ by: 'agent:a', what: `propose ${key}`, command: (by) => new Propose(by, input, NO_WAIT) });
    return id;
  }

  async reach(id: string, status: string): Promise<void> {
    await this.runUntil(() => this.witness.cases.get(id)?.shown.status === status);
    expect(this.world.violation).toBeNull();
  }

  /** The provider takes the next success back, and its sender is frozen before it can record it. */
  holdBackASuccess(): void {
    this.network.holdBack = ({ body }, release) => {
      this.provider.reverse(body.id);
      this.network.holdBack = undefined;
      this.release = release;
      return true;
    };
  }

  withdraw(id: string): void {
    const cancellation = { type: 'cancel', reason: 'too much' } as const;
    this.cluster.call({ by: 'agent:a', what: 'cancel', command: (by) => new Intervene(by, id, cancellation, NO_WAIT) });
  }

  resolveAsFailed(id: string): void {
    const { revision } = this.witness.cases.get(id).operation;
    const resolution = { type: 'resolve', finding: 'failed', revision, reason: 'checked' } as const;
    this.cluster.call({ by: OPERATOR, what: 'resolve', command: (by) => new Intervene(by, id, resolution, NO_WAIT) });
  }

  /** By the provider's ledger, the rival was stopped, or else an operator was told of both. */
  async race(revived: string, proposeRival: () => string, delay: number): Promise<string> {
    const { world, witness, provider } = this;
    let rival: string;
    world.after(100, () => (rival = proposeRival()));
    world.after(100 + delay, this.release);
    await this.comeToRest();
    if (world.violation !== null) throw new Error(storyOf(1, world, witness));
    const { shown, revivedAt } = witness.cases.get(revived);
    expect(shown).toMatchObject({ status: 'escalated', reason: 'contradiction' });
    if (provider.effectsOf(rival).length === 0) return witness.cases.has(rival) ? 'stopped' : 'refused';
    expect(world.reached).toContain('told of a rival');
    return witness.cases.get(rival).attempts[0].step < revivedAt ? 'had left' : 'slipped past';
  }
}

const STORIES = {
  async 'a second compensation'(commitsWhole: boolean, delay: number) {
    const script = new Script({ contract: 'neither', subject: 'none', feature: 'compensation' }, commitsWhole);
    const undo = { action: 'undo', compensates: script.propose('credit') };
    await script.reach(undo.compensates, 'confirmed');
    script.holdBackASuccess();
    const first = script.propose('first', undo);
    await script.reach(first, 'escalated');
    script.world.after(1000, () => script.resolveAsFailed(first));
    await script.reach(first, 'failed');
    return script.race(first, () => script.propose('second', undo), delay);
  },

  async 'the next operation on the subject'(commitsWhole: boolean, delay: number) {
    const script = new Script({ contract: 'key and lookup', subject: 'guarded', feature: 'none' }, commitsWhole);
    script.holdBackASuccess();
    const first = script.propose('first');
    await script.reach(first, 'failed');
    return script.race(first, () => script.propose('second'), delay);
  },

  async 'a successor'(commitsWhole: boolean, delay: number) {
    const script = new Script({ contract: 'key and lookup', subject: 'none', feature: 'none' }, commitsWhole);
    script.holdBackASuccess();
    const first = script.propose('first');
    await script.reach(first, 'failed');
    return script.race(first, () => script.propose('second', { supersedes: first, reason: 'it failed' }), delay);
  },

  async 'the successor of a successor that has ended'(commitsWhole: boolean, delay: number) {
    const script = new Script({ contract: 'key and lookup', subject: 'none', feature: 'none' }, commitsWhole);
    script.holdBackASuccess();
    const first = script.propose('first');
    await script.reach(first, 'failed');
    const second = script.propose('second', { supersedes: first, reason: 'it failed' }, AMOUNTS.large);
    await script.reach(second, 'proposed');
    script.withdraw(second);
    await script.reach(second, 'cancelled');
    return script.race(first, () => script.propose('third', { supersedes: second, reason: 'less' }), delay);
  },
};

describe.each(Object.entries(STORIES))('late evidence revives a failed operation while %s sets out', (name, story) => {
  // Its own predecessor is still without effect, so it is recorded, and held back only before its attempt.
  const heldBack = name === 'the successor of a successor that has ended' ? 'stopped' : 'refused';

  async function outcomes(commitsWhole: boolean): Promise<string[]> {
    const seen = new Set<string>();
    for (const delay of DELAYS) seen.add(await story(commitsWhole, delay));
    return [...seen];
  }

  it('stops the rival unless it has left, on a journal that commits a list whole', async () => {
    const seen = await outcomes(true);
    expect(seen).toEqual(expect.arrayContaining([heldBack, 'had left']));
    expect(seen).not.toContain('slipped past');
  });

  it('stops the rival or tells of both, on a journal that writes stream by stream', async () => {
    expect(await outcomes(false)).toEqual(expect.arrayContaining([heldBack, 'had left']));
  });
});
