import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { requireAction, requireRole, rule } from '@outlive/access';
import {
  approve,
  cancel,
  canLookUp,
  comment,
  deny,
  Refusal,
  resolve,
  retry,
  revoke,
  type Context,
  type OperationFact,
  type OperationView,
  type Principal,
  type Resolution,
  type Role,
} from '@outlive/domain';
import { Engine } from '../engine.js';
import { completeLinks } from '../links.js';
import { guardRestore, lookUp } from '../process/evidence.js';
import { momentOf } from '../services.js';
import { scopeOf, type Loaded } from '../store/loaded.js';
import type { Wait } from '../waiters.js';

/** What somebody can do to an operation that exists. */
export type Intervention =
  | { type: 'approve'; revision: number; reason?: string }
  | { type: 'deny' | 'revoke' | 'cancel' | 'retry'; reason: string }
  | ({ type: 'resolve' } & Resolution)
  | { type: 'reconcile' }
  | { type: 'note'; text: string; context?: Context };

export class Intervene extends Command<OperationView> {
  constructor(
    readonly principal: Principal,
    readonly id: string,
    readonly intervention: Intervention,
    readonly wait: Wait,
  ) {
    super();
  }
}

/** The proposer may also revoke and cancel. */
const ROLES_FOR: Record<Intervention['type'], Role[]> = {
  approve: ['approver'],
  deny: ['approver'],
  revoke: ['approver', 'operator'],
  cancel: ['approver', 'operator'],
  resolve: ['operator'],
  retry: ['operator'],
  reconcile: ['operator'],
  note: ['agent', 'approver', 'operator', 'auditor', 'admin'],
};

/** Throws unless the principal's roles and actions allow it. What an approval further takes is the policy's to say. */
export function requireRight(
  principal: Principal,
  type: Intervention['type'],
  operation: { proposedBy: string; action: string },
): void {
  requireAction(principal, operation.action);
  const isProposer = principal.id === operation.proposedBy;
  if (!(isProposer && (type === 'revoke' || type === 'cancel'))) requireRole(principal, ...ROLES_FOR[type]);
  if (isProposer && (type === 'approve' || type === 'resolve')) {
    throw new Refusal('forbidden', `Nobody may ${type} an operation that they proposed.`);
  }
}

@CommandHandler(Intervene)
export class InterveneHandler implements ICommandHandler<Intervene> {
  constructor(private readonly engine: Engine) {}

  execute({ principal, id, intervention, wait }: Intervene): Promise<OperationView> {
    const { engine } = this;
    return engine.answer(id, wait, async () => {
      let loaded = await engine.store.load(id);
      const { proposedBy, proposal } = loaded.operation;
      requireRight(principal, intervention.type, { proposedBy, action: proposal.action });
      loaded = await guardRestore(engine, loaded);
      if (intervention.type === 'reconcile') return this.reconcile(loaded);
      if (intervention.type === 'approve' && loaded.operation.unlinked)
        loaded = (await completeLinks(engine, id)).loaded;
      return engine.store.transact(loaded, principal.id, (latest, now) =>
        this.decide(principal, intervention, latest, now),
      );
    });
  }

  private async decide(
    principal: Principal,
    intervention: Exclude<Intervention, { type: 'reconcile' }>,
    loaded: Loaded,
    now: number,
  ): Promise<OperationFact[] | Refusal> {
    const { operation } = loaded;
    switch (intervention.type) {
      case 'approve': {
        const { catalogue, directory, access } = this.engine;
        const isRepeat = operation.after !== null || operation.blocked?.reason === 'subject_conflict';
        const ruling = rule(
          await catalogue.governing(operation),
          scopeOf(loaded),
          directory.proposerOf(operation),
          isRepeat,
        );
        const claims = principal.groups ? { roles: principal.roles, groups: principal.groups } : null;
        const rights = directory.rightsOver(operation, ruling, await access.current());
        return approve(loaded, { ...intervention, by: principal.id, claims }, ruling, rights, now);
      }
      case 'deny':
        return deny(operation, intervention.reason);
      case 'revoke':
        return revoke(operation, intervention.reason);
      case 'cancel':
        return cancel(operation, intervention.reason);
      case 'retry':
        return retry(operation, intervention.reason);
      case 'resolve':
        return resolve(operation, intervention, momentOf(this.engine));
      case 'note':
        return comment(operation, intervention.text, intervention.context);
    }
  }

  private async reconcile(loaded: Loaded): Promise<Loaded> {
    const { engine } = this;
    const known = await engine.catalogue.recoveryOf(loaded.operation);
    if (!canLookUp(loaded.operation, known.terms)) return loaded;
    return (await engine.lanes.of(loaded.operation.proposal.provider).within(() => lookUp(engine, loaded, known)))
      .loaded;
  }
}
