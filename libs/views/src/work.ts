import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import {
  endOfRun,
  isHeld,
  operationId,
  standing,
  type Context,
  type CurrentWork,
  type Definition,
  type EndedRun,
  type Obligation,
  type OperationView,
  type Principal,
  type RunEnding,
  type RunNotes,
  type Work,
} from '@outlive/domain';
import { Engine, loadCharter, loadRuns, loadWork } from '@outlive/engine';
import { cursorAt, seqOf } from './cursor.js';
import type { Page } from './list-operations.js';
import { matches, unreadable } from './matches.js';
import { Projector } from './projector.js';
import type { Match } from './view-store.js';

/** Of settled operations, and of earlier runs. */
const LATEST = 100;
const READ_AT_ONCE = 100;

export interface WorkSummary {
  id: string;
  objective: string | null;
  status: Work['status'];
  definition: Definition;
  /** Null while nobody holds it. */
  holder: string | null;
  lease: number;
  expiresAt: string | null;
  /** Why the current lease's claim changed the definition, if it did. */
  migration: string | null;
  createdAt: string;
}

export interface Run {
  holder: string;
  lease: number;
  ended: RunEnding;
  claimedAt: string;
  endedAt: string;
  definition: Definition;
  migration: string | null;
  context: Context;
}

export interface Handoff extends WorkSummary {
  obligations: Obligation[];
  outstanding: Obligation[];
  uncertain: OperationView[];
  waiting: OperationView[];
  settled: OperationView[];
  /** How many open operations are outside the caller's actions, and so in neither list. */
  hidden: number;
  runs: Run[];
}

const iso = (time: number): string => new Date(time).toISOString();

async function summarise(
  { store, runtime }: Engine,
  { work, notes }: CurrentWork,
): Promise<WorkSummary & { obligations: Obligation[] }> {
  const { id, status, definition, lease } = work;
  const { payload, at } = await loadCharter(store, id);
  const run = isHeld(work, runtime.now()) ? work.run : undefined;
  return {
    id,
    objective: payload?.objective ?? null,
    status,
    definition,
    holder: run?.holder ?? null,
    lease,
    expiresAt: run ? iso(run.expiresAt) : null,
    migration: (run && notes?.migration) ?? null,
    createdAt: iso(at),
    obligations: payload?.obligations ?? [],
  };
}

function runView({
  holder,
  lease,
  ended,
  claimedAt,
  endedAt,
  definition,
  migration,
  context,
}: EndedRun & RunNotes): Run {
  return {
    holder,
    lease,
    ended,
    claimedAt: iso(claimedAt),
    endedAt: iso(endedAt),
    definition,
    migration: migration ?? null,
    context: context ?? {},
  };
}

/** `current` is the work as the caller's own change left it; without it, it is read. */
export class GetHandoff extends Query<Handoff> {
  constructor(
    readonly principal: Principal,
    readonly id: string,
    readonly current?: CurrentWork,
  ) {
    super();
  }
}

@QueryHandler(GetHandoff)
class GetHandoffHandler implements IQueryHandler<GetHandoff> {
  constructor(
    private readonly engine: Engine,
    private readonly projector: Projector,
  ) {}

  async execute({ principal, id, current: given }: GetHandoff): Promise<Handoff> {
    const { engine } = this;
    const current = given ?? (await loadWork(engine, id)).current;
    await this.projector.caughtUp();
    // Open ones are asked for first, so one that settles meanwhile is found twice rather than never.
    const found = [...(await openOperationsOf(this.projector, id)), ...(await this.latestSettled(id, principal))];
    const ids = [...new Set(found.sort((a, b) => b.seq - a.seq).map((match) => match.id))];
    const all: OperationView[] = [];
    for (let from = 0; from < ids.length; from += READ_AT_ONCE) {
      const read = await Promise.all(ids.slice(from, from + READ_AT_ONCE).map((each) => engine.reader.find(each)));
      all.push(...read.filter((operation) => operation !== null));
    }
    const summary = await summarise(engine, current);
    const isVisible = ({ action }: { action: string }): boolean => principal.actions?.includes(action) ?? true;
    const operations = all.filter(isVisible);
    const obligations = summary.obligations.filter(isVisible);
    const isMet = await Promise.all(obligations.map((obligation) => this.isMet(obligation)));
    const isOpen = ({ next }: OperationView): boolean => next === 'wait' || next === 'await_person';
    return {
      ...summary,
      obligations,
      outstanding: obligations.filter((_, index) => !isMet[index]),
      uncertain: operations.filter(({ effect }) => effect === 'possible'),
      waiting: operations.filter((operation) => isOpen(operation) && operation.effect !== 'possible'),
      settled: operations.filter((operation) => !isOpen(operation)).slice(0, LATEST),
      hidden: all.filter((operation) => isOpen(operation) && !isVisible(operation)).length,
      runs: await this.runsOf(current),
    };
  }

  private async latestSettled(work: string, { actions }: Principal): Promise<Match[]> {
    const find = (next: string): Promise<Match[]> =>
      this.projector.views.find({ work, next, actions: actions ?? undefined }, null, LATEST).catch(unreadable);
    return (await Promise.all([find('continue'), find('stop')]))
      .flat()
      .sort((a, b) => b.seq - a.seq)
      .slice(0, LATEST);
  }

  private async isMet({ action, key }: Obligation): Promise<boolean> {
    const { store, config } = this.engine;
    let loaded = await store.find(operationId(config.namespace, action, key));
    while (loaded && standing(loaded.operation).status !== 'confirmed') {
      const { supersededBy } = loaded.operation;
      loaded = supersededBy === null ? null : await store.find(supersededBy);
    }
    return loaded !== null;
  }

  /** A lease that has run out is among them, though only the next claim records its end. */
  private async runsOf(current: CurrentWork): Promise<Run[]> {
    const { store, runtime } = this.engine;
    const now = runtime.now();
    const expired = isHeld(current.work, now) ? undefined : endOfRun(current.work, 'expired', now);
    const earlier = await loadRuns(store, current, expired ? LATEST - 1 : LATEST);
    return (expired ? [{ ...expired, ...current.notes }, ...earlier] : earlier).map(runView);
  }
}

async function openOperationsOf({ views }: Projector, work: string): Promise<Match[]> {
  const found: Match[] = [];
  for await (const match of matches(views, { work, isOpen: true })) found.push(match);
  return found;
}

/** The id of one of the work's open operations, whoever may see it. */
export class FindUnsettled extends Query<string | null> {
  constructor(
    readonly work: string,
    readonly options: { exceptCompensations?: boolean } = {},
  ) {
    super();
  }
}

@QueryHandler(FindUnsettled)
class FindUnsettledHandler implements IQueryHandler<FindUnsettled> {
  constructor(
    private readonly engine: Engine,
    private readonly projector: Projector,
  ) {}

  async execute({ work, options }: FindUnsettled): Promise<string | null> {
    await this.projector.caughtUp();
    for await (const { id } of matches(this.projector.views, { work, isOpen: true })) {
      if (!options.exceptCompensations) return id;
      if ((await this.engine.store.load(id)).operation.proposal.compensates === undefined) return id;
    }
    return null;
  }
}

export class ListWork extends Query<Page<WorkSummary>> {
  constructor(readonly filter: { status?: Work['status']; ready?: boolean; limit: number; cursor?: string }) {
    super();
  }
}

@QueryHandler(ListWork)
class ListWorkHandler implements IQueryHandler<ListWork> {
  constructor(
    private readonly engine: Engine,
    private readonly projector: Projector,
  ) {}

  async execute({ filter: { status, ready, limit, cursor } }: ListWork): Promise<Page<WorkSummary>> {
    const { engine, projector } = this;
    const before = cursor === undefined ? null : seqOf(cursor);
    await projector.caughtUp();
    const readyAt = ready ? engine.runtime.now() : undefined;
    const found = await projector.views.findWork({ status, readyAt }, before, limit + 1).catch(unreadable);
    const summaryOf = async ({ id }: Match): Promise<WorkSummary> => {
      const { obligations: _, ...summary } = await summarise(engine, (await loadWork(engine, id)).current);
      return summary;
    };
    const next = found[limit];
    return {
      items: await Promise.all(found.slice(0, limit).map(summaryOf)),
      cursor: next ? cursorAt(next.seq + 1) : null,
    };
  }
}

export const workHandlers = [GetHandoffHandler, FindUnsettledHandler, ListWorkHandler];
