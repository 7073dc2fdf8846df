import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { requireAction, requireRole } from '@outlive/access';
import {
  claimWork,
  closeWork,
  NO_STREAM,
  openWork,
  Refusal,
  releaseWork,
  renewWork,
  streams,
  type Charter,
  type Claim,
  type Context,
  type CurrentWork,
  type LeaseFact,
  type Opened,
  type Principal,
  type ReleaseReason,
} from '@outlive/domain';
import { Engine } from '../engine.js';
import { accepted, CONFLICT } from '../store/store.js';
import { loadWork } from '../store/work.js';

export class OpenWork extends Command<{ created: boolean }> {
  constructor(
    readonly principal: Principal,
    readonly id: string,
    readonly charter: Charter,
  ) {
    super();
  }
}

@CommandHandler(OpenWork)
export class OpenWorkHandler implements ICommandHandler<OpenWork> {
  constructor(private readonly engine: Engine) {}

  execute({ principal, id, charter }: OpenWork): Promise<{ created: boolean }> {
    requireRole(principal, 'agent');
    const { store, config } = this.engine;
    const stream = streams.work(id);
    return store.decide(async () => {
      const facts = accepted(openWork(await store.readOne<Opened>(stream, 0), id, charter));
      for (const { action } of facts.length > 0 ? charter.obligations : []) {
        requireAction(principal, action);
        if (!config.actions.has(action)) {
          throw new Refusal('unknown_action', `An obligation names ${JSON.stringify(action)}, which is no action.`);
        }
      }
      const draft = store.draft();
      draft.add(stream, NO_STREAM, facts, principal.id);
      return (await store.commit(draft)) ? { created: facts.length > 0 } : CONFLICT;
    });
  }
}

export type LeaseChange =
  | ({ type: 'claim' } & Claim)
  | { type: 'renew'; lease: number; ttl: number }
  | { type: 'release'; lease: number; reason: ReleaseReason; context?: Context }
  /** `findUnsettled` gives one of the work's open operations, among all that were proposed before it was called. */
  | { type: 'close'; lease: number; findUnsettled: () => Promise<string | null> };

/** Answers with the work as this very change left it, so that a caller never takes a later claim's lease for its own. */
export class ChangeLease extends Command<CurrentWork> {
  constructor(
    readonly principal: Principal,
    readonly id: string,
    readonly change: LeaseChange,
  ) {
    super();
  }
}

@CommandHandler(ChangeLease)
export class ChangeLeaseHandler implements ICommandHandler<ChangeLease> {
  constructor(private readonly engine: Engine) {}

  execute({ principal, id, change }: ChangeLease): Promise<CurrentWork> {
    requireRole(principal, 'agent');
    const { store, turns } = this.engine;
    const round = async (): Promise<CurrentWork | typeof CONFLICT> => {
      const { current, tip } = await loadWork(this.engine, id);
      const facts = accepted(await this.decide(current, change));
      const draft = store.draft();
      const { revision } = draft.add(streams.work(id), tip, facts, principal.id);
      if (!(await store.commit(draft))) return CONFLICT;
      return facts[0]
        ? { ...current, work: facts[0].data.work, notes: facts[0].payload?.run, basis: revision, revision }
        : current;
    };
    return store.decide(() => turns.take(`work ${id}`, round));
  }

  private async decide(current: CurrentWork, change: LeaseChange): Promise<LeaseFact[] | Refusal> {
    const { runtime } = this.engine;
    switch (change.type) {
      case 'claim':
        return claimWork(current, change, runtime.now());
      case 'renew':
        return renewWork(current, change.lease, change.ttl, runtime.now());
      case 'release':
        return releaseWork(current, change, runtime.now());
      case 'close':
        return closeWork(current, change.lease, await change.findUnsettled(), runtime.now());
    }
  }
}
