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
  const actionHash = action.hash;
  if (!match.rule) {
    return {
      actionHash,
      then: 'deny',
      cause: match.cause,
      approvalTtl: DEFAULT_APPROVAL_TTL,
      quorum: 1,
      approvers: null,
    };
  }
  const { then, approvalTtl, quorum = 1 } = match.rule;
  const ruling: Ruling = {
    actionHash,
    then,
    rule: match.index,
    approvalTtl,
    quorum,
    approvers: match.approvers ?? null,
  };
  return isRepeat ? tighten(ruling, action.definition.onRepeat, 'repeat') : ruling;
}
