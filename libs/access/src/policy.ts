import type { Action, OperationScope } from '@outlive/config';
import { tighten, type Principal, type Ruling } from '@outlive/domain';

/** For an approval that no rule asked for, as after a revocation. */
const DEFAULT_APPROVAL_TTL = 24 * 3_600_000;

/** `isRepeat`: the operation names an earlier one on its subject as `after`. */
export function rule(
  action: Action,
  scope: OperationScope,
  proposer: Pick<Principal, 'id' | 'roles'>,
  isRepeat: boolean,
): Ruling {
  const match = action.matchRule(scope, proposer);
  const base = { actionHash: action.hash, quorum: 1, approvers: null };
  if (!match.rule) return { ...base, then: 'deny', cause: match.cause, approvalTtl: DEFAULT_APPROVAL_TTL };
  const ruling: Ruling = { ...base, then: match.rule.then, rule: match.index, approvalTtl: match.rule.approvalTtl };
  return isRepeat ? tighten(ruling, action.definition.onRepeat, 'repeat') : ruling;
}
