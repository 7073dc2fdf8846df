import type { Directory } from '@outlive/access';
import type { Config } from '@outlive/config';
import type { Log, Moment, Runtime } from '@outlive/domain';
import type { Subject } from 'rxjs';
import type { Call } from './calls.js';
import type { Catalogue } from './catalogue.js';
import type { DueWork } from './due-work.js';
import type { Lanes } from './process/lanes.js';
import type { AccessStream } from './store/access-stream.js';
import type { Budgets } from './store/budgets.js';
import type { Store } from './store/store.js';
import type { Turns } from './turns.js';

/** What every step and command works with. */
export interface Services {
  readonly config: Config;
  readonly store: Store;
  readonly access: AccessStream;
  readonly budgets: Budgets;
  readonly catalogue: Catalogue;
  readonly directory: Directory;
  readonly lanes: Lanes;
  readonly turns: Turns;
  readonly dueWork: DueWork;
  readonly runtime: Runtime;
  readonly log: Log;
  readonly calls: Subject<Call>;
  /** This process, as its leases name it. */
  readonly replica: string;
  readonly startedAt: number;
  /** Outlive's version, as its attempts record it. */
  readonly version: string;
}

export const momentOf = ({ runtime, config }: Services): Moment => ({
  now: runtime.now(),
  clockSkew: config.clockSkew,
  chance: runtime.random(),
});
