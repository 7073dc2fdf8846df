import type { Chance } from './chance.js';
import { CONTRACTS, RELEASES, type Release, type Setup } from './configuration.js';

/** The highest rate of each, per opportunity. */
const FAULTS = {
  crash: 0.04,
  freeze: 0.05,
  'journal outage': 0.03,
  'slow journal': 0.15,
  'append cut short': 0.25,
  'append acknowledgement lost': 0.3,
  'append lands late': 0.2,
  'views lag': 0.4,
  'provider outage': 0.3,
  'request lost': 0.5,
  'request lands late': 0.7,
  'answer lost': 0.8,
  'server error': 0.4,
  throttled: 0.7,
  rejected: 0.4,
  'record pending': 0.7,
  'record fails': 0.4,
  'success taken back': 0.4,
  'record listed late': 0.9,
  'read fails': 0.4,
  'account closed': 0.2,
  'call repeated': 0.6,
  'call arrives late': 0.4,
};

export type Fault = keyof typeof FAULTS;
export const FAULT_NAMES = Object.keys(FAULTS) as Fault[];

export interface Scenario {
  setup: Setup;
  /** What a replica may be started with. The last is what all run in the end. */
  releases: Release[];
  replicas: number;
  /** Whether the journal commits a list of writes whole, as SQL does, or stream by stream, as EventStoreDB does. */
  commitsWhole: boolean;
  /** When the faults stop. */
  calmAt: number;
  /** How many operations the agents set out to make; successors and compensations come on top. */
  intents: number;
  /** How likely somebody is to step in on an operation that needs nobody. */
  meddling: number;
  pauses: boolean;
  rates: Record<Fault, number>;
}

/** Each seed leaves many faults out, so that the others are not always drowned by them. */
export function drawScenario(chance: Chance): Scenario {
  const share = chance.pick([0.2, 0.35, 0.6]);
  const rates = { ...FAULTS };
  for (const fault of FAULT_NAMES) rates[fault] *= chance.of(share) ? chance.pick([0.4, 1]) : 0;
  const setup: Setup = {
    contract: chance.pick(Object.keys(CONTRACTS) as Setup['contract'][]),
    subject: chance.pick(['none', 'guarded', 'guarded', 'queued'] as const),
    preflight: chance.of(0.3),
  };
  return {
    setup,
    releases: chance.of(0.15) ? ['first', chance.pick(RELEASES.slice(1))] : ['first'],
    replicas: chance.pick([1, 2, 2, 3]),
    commitsWhole: chance.of(0.4),
    calmAt: chance.pick([4000, 15_000, 30_000]),
    intents: chance.pick(setup.subject === 'none' ? [1, 1, 2] : [1, 2, 2, 3]),
    meddling: chance.pick([0, 0.1, 0.3]),
    pauses: chance.of(0.15),
    rates,
  };
}
