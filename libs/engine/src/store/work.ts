import {
  afterRestores,
  Refusal,
  streams,
  type CurrentWork,
  type EndedRun,
  type LeaseFact,
  type Opened,
  type Proposal,
  type RunNotes,
  type Tip,
  type WorkFact,
} from '@outlive/domain';
import type { Services } from '../services.js';
import type { Entry, Store } from './store.js';

const PAGE = 100;

const unknownWork = (id: string): Refusal =>
  new Refusal('not_found', `There is no work ${JSON.stringify(id)}. Open it with PUT /v1/work/:id.`);

/** Two reads of its stream at most, however long its history. */
export async function loadWork(
  { store, access, runtime }: Services,
  id: string,
): Promise<{ current: CurrentWork; tip: Tip }> {
  const stream = streams.work(id);
  const [last, restores] = await Promise.all([store.readOne<WorkFact>(stream), access.current()]);
  const basis = last?.type === 'attached' ? await store.readOne<Opened | LeaseFact>(stream, last.data.basis) : last;
  if (!last || !basis) throw unknownWork(id);
  const notes = basis.type === 'opened' ? undefined : basis.payload?.run;
  const work = afterRestores(basis.data.work, restores, runtime.now());
  return { current: { work, notes, basis: basis.revision, revision: last.revision, era: restores.era }, tip: last };
}

export async function loadCharter(store: Store, id: string): Promise<Entry<Opened>> {
  const opened = await store.readOne<Opened>(streams.work(id), 0);
  if (!opened) throw unknownWork(id);
  return opened;
}

/** Newest first. */
export async function loadRuns(store: Store, { work }: CurrentWork, limit: number): Promise<(EndedRun & RunNotes)[]> {
  const runs: (EndedRun & RunNotes)[] = [];
  for (let revision = work.lastEnded; revision !== undefined && runs.length < limit;) {
    const event: Entry<LeaseFact> | undefined = await store.readOne<LeaseFact>(streams.work(work.id), revision);
    if (event?.data.ended) runs.push({ ...event.data.ended, ...event.payload?.endedRun });
    revision = event?.data.ended?.previous;
  }
  return runs;
}

/** The attachment, if there is one, follows the proposal's read closely, and comes before its lease ends, if it needs one. */
export async function isAttached(
  store: Store,
  work: NonNullable<Proposal['work']>,
  operation: string,
): Promise<boolean> {
  for (let from = work.revision + 1; ; from += PAGE) {
    const events = await store.read<WorkFact>(streams.work(work.id), { from, limit: PAGE });
    for (const event of events) {
      if (event.type === 'attached' && event.data.operation === operation) return true;
      if (!work.inherited && event.type !== 'attached' && event.type !== 'renewed') return false;
    }
    if (events.length < PAGE) return false;
  }
}
