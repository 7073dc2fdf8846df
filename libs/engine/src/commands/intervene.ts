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
  type Access,
  type Context,
  type Operation,
  type OperationFact,
  type OperationView,
  type Principal,
  type Resolution,
  type Rights,
  type Role,
  type Ruling,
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
export function requireRight(principal: Principal, type: Intervention['type'], operation: Operation): void {
  requireAction(principal, operation.proposal.action);
  const isProposer = principal.id === operation.proposedBy;
  if (!(isProposer && (type === 'revoke' || type === 'cancel'))) requireRole(principal, ...ROLES_FOR[type]);
  if (isProposer && (type === 'approve' || type === 'resolve')) {
    throw new Refusal('forbidden', `Nobody may ${type} an operation that they proposed.`);
  }
}

/** The policy that an approval of this operation answers to, and who holds the rights that it asks for. */
export async function approvalTerms(
  { catalogue, directory, access }: Engine,
  loaded: Loaded,
): Promise<{ ruling: Ruling; rights: Rights; access: Access }> {
  const { operation } = loaded;
  const isRepeat = operation.after !== null || operation.blocked?.reason === 'subject_conflict';
  const ruling = rule(await catalogue.governing(operation), scopeOf(loaded), directory.proposerOf(operation), isRepeat);
  const current = await access.current();
  return { ruling, rights: directory.rightsOver(operation, ruling, current), access: current };
}

/** What the intervention would append. It writes nothing, so it also serves a dry run. */
export async function decideIntervention(
  engine: Engine,
  principal: Principal,
  intervention: Intervention,
  loaded: Loaded,
): Promise<OperationFact[] | Refusal> {
  const { operation } = loaded;
  switch (intervention.type) {
    case 'approve': {
      const { ruling, rights } = await approvalTerms(engine, loaded);
      const claims = principal.groups ? { roles: principal.roles, groups: principal.groups } : null;
      return approve(loaded, { ...intervention, by: principal.id, claims }, ruling, rights, engine.runtime.now());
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
      return resolve(operation, intervention, momentOf(engine));
    case 'note':
      return comment(operation, intervention.text, intervention.context);
    case 'reconcile':
      return [];
  }
}

@CommandHandler(Intervene)
export class InterveneHandler implements ICommandHandler<Intervene> {
  constructor(private readonly engine: Engine) {}

  execute({ principal, id, intervention, wait }: Intervene): Promise<OperationView> {
    const { engine } = this;
    return engine.answer(id, wait, async () => {
      let loaded = await engine.store.load(id);
      requireRight(principal, intervention.type, loaded.operation);
      loaded = await guardRestore(engine, loaded);
      if (intervention.type === 'reconcile') return reconcile(engine, loaded);
      if (intervention.type === 'approve' && loaded.operation.unlinked)
        loaded = (await completeLinks(engine, id)).loaded;
      loaded = await engine.store.transact(loaded, principal.id, (latest) =>
        decideIntervention(engine, principal, intervention, latest),
      );
      if (intervention.type === 'resolve') await engine.budgets.refund(loaded.operation);
      return loaded;
    });
  }
}

/** Looks at the provider now, if the contract has a way to. */
export async function reconcile(engine: Engine, loaded: Loaded): Promise<Loaded> {
  const known = await engine.catalogue.recoveryOf(loaded.operation);
  // Erased params leave nothing to look up with.
  if (loaded.details.params === null || !canLookUp(loaded.operation, known.terms)) return loaded;
  const found = await engine.lanes.of(loaded.operation.proposal.provider).within(() => lookUp(engine, loaded, known));
  if (found.complete) return found.loaded;
  throw new Refusal('unavailable', `The lookup failed, so nothing was learned. ${found.problem}`);
}
