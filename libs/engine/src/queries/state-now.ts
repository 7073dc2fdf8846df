import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { requireRole } from '@outlive/access';
import type { JsonObject, Principal } from '@outlive/domain';
import { Engine } from '../engine.js';
import { scopeOf } from '../store/loaded.js';
import { loadFor } from './operations.js';

export interface StateNow {
  /** Null when the action has no preflight, or it cannot be read. */
  state: JsonObject | null;
  /** Why it cannot be read, or the precondition that fails. */
  problem: string | null;
}

/** Reads the preflight for somebody who is about to decide. It is only shown: nothing is recorded or bound. */
export class GetStateNow extends Query<StateNow> {
  constructor(
    readonly principal: Principal,
    readonly id: string,
  ) {
    super();
  }
}

@QueryHandler(GetStateNow)
export class GetStateNowHandler implements IQueryHandler<GetStateNow> {
  constructor(private readonly engine: Engine) {}

  async execute({ principal, id }: GetStateNow): Promise<StateNow> {
    requireRole(principal, 'approver', 'operator');
    const { store, catalogue, lanes } = this.engine;
    const loaded = await loadFor(store, principal, id);
    const { action, provider } = loaded.operation.proposal;
    const preflight = catalogue.running.get(action)?.contract.preflight;
    if (!preflight) return { state: null, problem: null };
    const lane = lanes.of(provider);
    const found = await lane.within(() => lane.pace().then(() => preflight.read(scopeOf(loaded))));
    return found.readable ? { state: found.state, problem: found.unmet } : { state: null, problem: found.detail };
  }
}
