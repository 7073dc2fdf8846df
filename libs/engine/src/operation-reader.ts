import { judgeSubject, standing, viewOf, type Holdup, type Operation, type OperationView } from '@outlive/domain';
import { isPaused } from './process/clearance.js';
import { guardRestore } from './process/evidence.js';
import type { Services } from './services.js';
import type { Loaded } from './store/loaded.js';
import { readSubject } from './store/subjects.js';

/** Operations as the API shows them, from the journal. */
export class OperationReader {
  constructor(private readonly services: Services) {}

  /** Null when there is none. */
  async find(id: string): Promise<OperationView | null> {
    const loaded = await this.services.store.find(id);
    return loaded && this.present(loaded);
  }

  /** What a restored journal may have forgotten is marked first, so that it is never shown as without effect. */
  async present(found: Loaded): Promise<OperationView> {
    const loaded = await guardRestore(this.services, found);
    const isAuthorized = standing(loaded.operation).status === 'authorized';
    return viewOf(loaded, isAuthorized ? await this.holdup(loaded.operation) : null);
  }

  private async holdup(operation: Operation): Promise<Holdup | null> {
    const { access, store, runtime } = this.services;
    if (isPaused(await access.current(), operation)) return { reason: 'paused' };
    if (operation.proposal.subject === undefined) return null;
    const { neighbours } = await readSubject(store, operation.proposal.subject, operation.id);
    const verdict = judgeSubject(neighbours, [], 0, runtime.now());
    return verdict.is === 'free' ? null : { reason: 'subject_busy', by: verdict.by.id };
  }
}
