import { Directory } from '@outlive/access';
import type { Config } from '@outlive/config';
import { standing, type Log, type Next, type OperationView, type Runtime } from '@outlive/domain';
import type { Provider } from '@outlive/providers';
import { Subject } from 'rxjs';
import type { Call } from './calls.js';
import { Catalogue } from './catalogue.js';
import type { DueWork } from './due-work.js';
import { OperationReader } from './operation-reader.js';
import { Lanes } from './process/lanes.js';
import { ProcessManager } from './process/process-manager.js';
import type { Services } from './services.js';
import { AccessStream } from './store/access-stream.js';
import { Budgets } from './store/budgets.js';
import type { Loaded } from './store/loaded.js';
import { claimNamespace } from './store/namespace.js';
import { markRestored } from './store/restore.js';
import type { Store } from './store/store.js';
import { Turns } from './turns.js';
import { Waiters, type Wait } from './waiters.js';

export interface EngineParts {
  config: Config;
  store: Store;
  providers: ReadonlyMap<string, Provider>;
  dueWork: DueWork;
  runtime: Runtime;
  log: Log;
  version: string;
}

/** One replica. Command handlers are given this, and nothing else. */
export class Engine implements Services {
  readonly config: Config;
  readonly store: Store;
  readonly dueWork: DueWork;
  readonly runtime: Runtime;
  readonly log: Log;
  readonly version: string;
  readonly replica: string;
  readonly startedAt: number;
  readonly access: AccessStream;
  readonly budgets: Budgets;
  readonly catalogue: Catalogue;
  readonly directory: Directory;
  readonly lanes: Lanes;
  readonly calls = new Subject<Call>();
  readonly processes = new ProcessManager(this);
  readonly reader = new OperationReader(this);
  readonly turns = new Turns();
  private readonly waiters: Waiters;

  constructor({ config, store, providers, dueWork, runtime, log, version }: EngineParts) {
    this.config = config;
    this.store = store;
    this.dueWork = dueWork;
    this.runtime = runtime;
    this.log = log;
    this.version = version;
    this.replica = runtime.uuid().slice(0, 8);
    this.startedAt = runtime.now();
    this.access = new AccessStream(store);
    this.budgets = new Budgets(store, runtime, config.namespace);
    this.catalogue = new Catalogue(config.actions, providers, store);
    this.directory = new Directory(config.principals);
    this.lanes = new Lanes(config.providers, runtime);
    this.waiters = new Waiters(store, runtime);
  }

  /** Throws a `SetupError` for another namespace's journal. It replays nothing. */
  async start({ restored = false } = {}): Promise<void> {
    await claimNamespace(this.store, this.config.namespace);
    if (restored) await markRestored(this);
    this.store.committed.subscribe((loaded) => this.logChange(loaded));
    this.processes.start();
  }

  /** Finishes the attempts in flight, then lets the waiting callers go. */
  async stop(): Promise<void> {
    await this.processes.stop();
    this.waiters.close();
  }

  /** Tells this replica what the journal's feed shows, which is how it learns of other replicas' work. */
  notice(changes: readonly { operation: string; revision: number; next: Next }[]): void {
    for (const { operation, revision, next } of changes) {
      if (next === 'wait') continue;
      this.waiters.notice(operation, revision, next);
      this.processes.wakeFollowers(operation);
    }
  }

  /** Runs a command on an operation, waits as asked, and presents the result. */
  async answer(id: string, wait: Wait, command: () => Promise<Loaded>): Promise<OperationView> {
    return this.reader.present(await this.waiters.after(id, wait, command));
  }

  private logChange({ operation }: Loaded): void {
    const { status, reason } = standing(operation);
    const fields = {
      operation: operation.id,
      action: operation.proposal.action,
      revision: operation.revision,
      reason: reason ?? undefined,
    };
    if (status === 'dispatched' || operation.movedAt !== operation.updatedAt) this.log.debug(fields, status);
    else if (status === 'unknown' || status === 'escalated' || status === 'blocked') this.log.warn(fields, status);
    else this.log.info(fields, status);
  }
}
