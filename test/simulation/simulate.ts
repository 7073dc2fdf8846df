import { administer } from './administrator.js';
import { Agents } from './agents.js';
import { Cluster } from './cluster.js';
import { EPOCH } from './host.js';
import { VirtualJournal } from './journal.js';
import { VirtualNetwork } from './network.js';
import { People } from './people.js';
import { VirtualProvider } from './provider.js';
import { VirtualViews } from './views.js';
import { Witness } from './witness.js';
import { World } from './world.js';

/** How long after the last fault everything must have come to rest. */
const PATIENCE = 180_000;
/** Far more than any run needs, unless something spins. */
const MAX_STEPS = 100_000;

export interface Run {
  violation: string | null;
  reached: Set<string>;
  steps: number;
  /** The last hash of every stream: runs that agree on it wrote the same bytes. */
  digest: string;
  /** Empty unless it was asked for. */
  story: string;
}

/** One run at a time: they share a compiled provider. */
export async function simulate(seed: number, { tell = false } = {}): Promise<Run> {
  const world = new World(seed, tell);
  const { scenario } = world;
  const provider = new VirtualProvider(world, ({ id, reference }) =>
    witness.cases.get(reference).events.some(({ data }) => data.providerId === id),
  );
  const witness: Witness = new Witness(world, provider);
  const views = new VirtualViews(world, (changes) => cluster.notice(changes));
  const journal = new VirtualJournal(world, (...written) => {
    const known = witness.record(...written);
    if (!known) return;
    views.project(known.operation);
    people.notice(known);
    tellAdministrator(known);
  });
  const cluster: Cluster = new Cluster(world, {
    journal,
    views,
    network: new VirtualNetwork(world, provider, witness),
  });
  const people: People = new People(world, cluster, witness, new Agents(world, cluster, witness));
  const tellAdministrator = administer(world, cluster, witness.access);

  const calm = (): void => {
    world.isStormy = false;
    world.say?.('world', 'the faults stop');
  };
  const giveUp = (): void =>
    world.fail(`long after the last fault, ${witness.unfinished() ?? 'it has not come to rest'}`);
  world.after(scenario.calmAt, calm, false);
  world.after(scenario.calmAt + PATIENCE, giveUp, false);
  await world.run(() => {
    witness.checkLedger();
    if (world.step > MAX_STEPS) world.fail('it spins');
    return world.owed === 0 && witness.unfinished() === null;
  });

  const { violation, reached, step: steps } = world;
  const digest = [...journal.streams.values()].map((events) => events.at(-1).hash).join();
  return { violation, reached, steps, digest, story: tell ? storyOf(seed, world, witness) : '' };
}

function storyOf(seed: number, { scenario: { rates, ...scenario }, story }: World, { cases }: Witness): string {
  const faults = [...rates.keys()];
  const text = [`Seed ${seed}: ${JSON.stringify(scenario)}`, `Faults: ${faults.join(', ') || 'none'}`, ...story].join(
    '\n',
  );
  return text
    .replace(/op_[\da-f]{32}/g, (id) => cases.get(id)?.key ?? id)
    .replace(/"\w+":"(sha256:)?[\da-f]{32,}",?/g, '')
    .replace(/\b\d{13}\b/g, (time) => ((Number(time) - EPOCH) / 1000).toFixed(3))
    .replaceAll(',}', '}')
    .replaceAll('"', '');
}
