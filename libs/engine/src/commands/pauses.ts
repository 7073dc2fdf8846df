import { Command, CommandHandler, Query, QueryHandler, type ICommandHandler, type IQueryHandler } from '@nestjs/cqrs';
import { requireAction, requireEveryAction, requireRole } from '@outlive/access';
import { lift, mayUse, pause, Refusal, type Pause, type PauseScope, type Principal } from '@outlive/domain';
import { Engine } from '../engine.js';
import { wakeWaiting } from '../process/attempt.js';

export interface PauseView {
  id: string;
  principal: string | null;
  action: string | null;
  provider: string | null;
  /** Whether it marks a restored journal. */
  restored: boolean;
  reason: string | null;
  by: string;
  at: string;
}

function pauseView({ id, principal, action, provider, restore, reason, by, at }: Pause): PauseView {
  const scope = { principal: principal ?? null, action: action ?? null, provider: provider ?? null };
  return { id, ...scope, restored: restore ?? false, reason, by, at: new Date(at).toISOString() };
}

function requireRightOver(principal: Principal, { action }: PauseScope): void {
  requireRole(principal, 'operator');
  if (action === undefined) requireEveryAction(principal);
  else requireAction(principal, action);
}

export class StartPause extends Command<PauseView> {
  constructor(
    readonly principal: Principal,
    readonly scope: PauseScope,
    readonly reason: string,
  ) {
    super();
  }
}

@CommandHandler(StartPause)
export class StartPauseHandler implements ICommandHandler<StartPause> {
  constructor(private readonly engine: Engine) {}

  async execute({ principal, scope, reason }: StartPause): Promise<PauseView> {
    requireRightOver(principal, scope);
    const { config, access, runtime, log } = this.engine;
    // A pause with a typing error would stop nothing, and say that it had.
    if (scope.action !== undefined && !config.actions.has(scope.action)) {
      throw new Refusal('unknown_action', `There is no action ${JSON.stringify(scope.action)} to pause.`);
    }
    if (scope.provider !== undefined && !config.providers.has(scope.provider)) {
      throw new Refusal('invalid_request', `There is no provider ${JSON.stringify(scope.provider)} to pause.`);
    }
    const id = `pause_${runtime.uuid().replaceAll('-', '')}`;
    const { pauses } = await access.change(principal.id, (current) => pause(current, id, scope, reason));
    log.warn({ pause: id, ...scope, by: principal.id }, 'paused');
    return pauseView(pauses.get(id) ?? { id, ...scope, reason, by: principal.id, at: runtime.now() });
  }
}

export class LiftPause extends Command<PauseView> {
  constructor(
    readonly principal: Principal,
    readonly id: string,
    readonly reason: string,
  ) {
    super();
  }
}

@CommandHandler(LiftPause)
export class LiftPauseHandler implements ICommandHandler<LiftPause> {
  constructor(private readonly engine: Engine) {}

  async execute({ principal, id, reason }: LiftPause): Promise<PauseView> {
    requireRole(principal, 'operator');
    const { access, log } = this.engine;
    const lifted = (await access.current()).pauses.get(id);
    if (!lifted) throw new Refusal('not_found', 'No such pause is in force. GET /v1/pauses lists those that are.');
    requireRightOver(principal, lifted);
    await access.change(principal.id, (current) => lift(current, id, reason));
    log.info({ pause: id, by: principal.id }, 'pause lifted');
    wakeWaiting(this.engine, lifted.provider ?? null);
    return pauseView(lifted);
  }
}

/** Those in force, newest first. */
export class ListPauses extends Query<PauseView[]> {
  constructor(readonly principal: Principal) {
    super();
  }
}

@QueryHandler(ListPauses)
export class ListPausesHandler implements IQueryHandler<ListPauses> {
  constructor(private readonly engine: Engine) {}

  async execute({ principal }: ListPauses): Promise<PauseView[]> {
    const { pauses } = await this.engine.access.current();
    const visible = [...pauses.values()].filter(({ action }) => action === undefined || mayUse(principal, action));
    return visible.reverse().map(pauseView);
  }
}
