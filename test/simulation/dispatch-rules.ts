import { wasEscalated } from './ask-rules.js';
import {
  ACCOUNTS,
  APPROVAL_TTL,
  approversOf,
  BUDGET,
  CONFINED,
  hasWindow,
  LEAD,
  limitsOf,
  QUORUM,
  TIMEOUT,
  type Release,
} from './configuration.js';
import { isApproval, standingNoOf, unansweredNoOf } from './noes.js';
import { faultOfOrder } from './order.js';
import type { Case, Seen, Witness } from './witness.js';

// These rules read the raw events and the ledger, and use none of the domain's decisions.

interface Dispatch {
  witness: Witness;
  /** As it stood before the event. */
  known: Case;
  event: Seen;
  /** What its sender runs. */
  release: Release;
  /** A step before which its checks cannot have begun. */
  began: number;
}

/** Each says why the attempt should not have been made, if so. */
type Rule = (dispatch: Dispatch) => string | false | undefined;

const ENDINGS = ['denied', 'cancelled', 'superseded'];

/** An approver gives as their reason the revision that they read. */
export const sawRevision = (revision: number): string => `saw ${revision}`;
const revisionSeenBy = ({ payload }: Seen): number => Number(/saw (\d+)/.exec(payload)[1]);

const actionOf = ({ operation }: Case): string => operation.proposal.action;
const shareAWindow = ({ world }: Witness, ...both: Case[]): boolean =>
  both.some((known) => hasWindow(world.scenario.setup, actionOf(known)));

const isOpen: Rule = ({ known }) => {
  const ending = known.events.find(({ type }) => ENDINGS.includes(type));
  return ending ? `it was ${ending.type}` : known.shown.next !== 'wait' && `it was ${known.shown.status}`;
};

const isNotPaused: Rule = ({ witness, known, began }) =>
  witness.access.isPausedSince(began, known.operation) && 'a pause was in force';

function wordOfPolicy({ world }: Witness, { params, account }: Case, { payload }: Seen, release: Release): string {
  const { allowed, approved } = limitsOf(release);
  if (params.amount > approved || account === ACCOUNTS.barred) return 'deny';
  const isLaterEntry = world.scenario.setup.overState && JSON.parse(payload)?.state.entries !== 0;
  return params.amount > allowed || isLaterEntry ? 'require_approval' : 'allow';
}

/** A budget may make the word stricter than policy's. */
const recordsWhatWasObserved: Rule = ({ witness, known, event, release }) => {
  const { wouldHave } = event.data;
  if (release !== 'observed') return wouldHave && 'it is recorded as observed under an enforced policy';
  const word = wordOfPolicy(witness, known, event, release);
  witness.world.reached.add(`sent, and would have: ${wouldHave}`);
  const isOverBudget = witness.world.scenario.setup.feature === 'budget' && wouldHave === 'require_approval';
  return wouldHave !== word && !(word === 'allow' && isOverBudget) && `it does not record that policy says ${word}`;
};

const followsItsRequirement: Rule = ({ witness, known, began }) => faultOfOrder(witness, known, began);

const isAuthorized: Rule = ({ witness, known, event, release, began }) => {
  const word = wordOfPolicy(witness, known, event, release);
  const isObserved = release === 'observed';
  if (word === 'deny' && !isObserved) return 'policy denies it';
  const revokedAt = known.events.findLastIndex(({ type }) => type === 'revoked');
  const isRepeat = known.operation.after !== null;
  if (revokedAt < 0 && (word === 'allow' || isObserved) && !isRepeat && event.data.authority === 'policy') return false;

  const checkedAt = event.data.deadline - TIMEOUT;
  const approvals = known.events.filter(
    (it) =>
      it.type === 'authorized' &&
      it.data.by === 'person' &&
      revisionSeenBy(it) >= revokedAt &&
      (word === 'deny' || checkedAt < it.at + APPROVAL_TTL) &&
      approversOf(release).includes(it.actor),
  );
  if (approvals.length === 0) return revokedAt < 0 ? 'no valid approval stood' : 'a revocation stood';
  witness.world.reached.add('sent under an approval');
  if (witness.world.scenario.setup.feature !== 'quorum' || word !== 'require_approval') return false;
  witness.world.reached.add('sent under a quorum');
  const entitled = approvals.filter(
    ({ actor }) =>
      witness.access.hasBeenApproverSince(began, actor) || (actor === LEAD.user && wasEscalated(witness, known)),
  );
  return new Set(entitled.map(({ actor }) => actor)).size < QUORUM && 'too few of its approvers held the relation';
};

const respectsANoOnItsSubject: Rule = ({ witness, known, event, began }) => {
  if (event.data.authority !== 'policy') return false;
  const refused = witness.neighboursOf(known).find((other) => {
    const step = standingNoOf(witness, other)?.step;
    return shareAWindow(witness, known, other) && step < began && !witness.objections.wasOverruledAfter(other, step);
  });
  return refused && `a person had said no to ${refused.key} on its subject`;
};

/** Evidence that came while the checks were under way, on a journal that may leave a fence unwritten. */
const slippedPast = ({ witness, began }: Dispatch, rival: Case): boolean =>
  !witness.world.scenario.commitsWhole && rival.revivedAt !== null && rival.revivedAt >= began;

/** A no that only such evidence made possible is as unseen as the evidence. */
function isBoundByANoTo(dispatch: Dispatch, rival: Case): boolean {
  const earlier = slippedPast(dispatch, rival)
    ? rival.events.filter(({ step }) => step < rival.revivedAt)
    : rival.events;
  return unansweredNoOf({ ...rival, events: earlier }) !== undefined;
}

const respectsANoToItsPredecessors: Rule = (dispatch) => {
  const { witness, known, event } = dispatch;
  if (event.data.authority !== 'policy') return false;
  for (const earlier of witness.replacedBy(known)) {
    if (isBoundByANoTo(dispatch, earlier)) return `a person had said no to its predecessor ${earlier.key}`;
    if (earlier.events.some(isApproval)) break;
  }
};

const respectsANoToTheLastCompensation: Rule = (dispatch) => {
  const { witness, known, event } = dispatch;
  const target = witness.cases.get(known.operation.proposal.compensates);
  if (!target || event.data.authority !== 'policy') return false;
  const linked = target.events.filter(({ data }) => data.kind === 'compensation').map(({ data }) => data.operation);
  const last = witness.cases.get(linked[linked.indexOf(known.id) - 1]);
  return (
    last && isBoundByANoTo(dispatch, last) && `a person had said no to ${last.key}, which compensates ${target.key} too`
  );
};

const isUnderTheCap = ({ data }: Seen): boolean =>
  data.authority === 'policy' && (data.wouldHave ?? 'allow') === 'allow';

const isWithinBudget: Rule = ({ witness, known, event, began }) => {
  if (witness.world.scenario.setup.feature !== 'budget' || !isUnderTheCap(event)) return false;
  // A person or an observed policy may send one over the cap, even while this one's checks are under way.
  const counts = (other: Seen): boolean =>
    Math.abs(other.at - event.at) < BUDGET.window && (isUnderTheCap(other) || other.step < began);
  let total = known.params.amount;
  for (const other of witness.cases.values()) {
    const sharesIt = other !== known && other.account === known.account && actionOf(other) === actionOf(known);
    const wasPossible = other.shown.effect !== 'none' && (other.revivedAt ?? 0) < began;
    const latest = other.events.findLast(({ type }) => type === 'dispatched');
    if (sharesIt && wasPossible && latest && counts(latest)) total += other.params.amount;
  }
  return total > BUDGET.max && `it brings the budget to ${total}`;
};

const undoesItsTargetAlone: Rule = ({ witness, known, event }) => {
  const target = witness.cases.get(known.operation.proposal.compensates);
  if (!target) return false;
  if (known.operation.proposedBy === CONFINED && actionOf(target) === 'credit')
    return `its proposer may not undo ${target.key}`;
  if (event.data.authority !== 'policy') return false;
  if (known.account !== target.account) return `it is for another account than ${target.key}`;
  if (known.params.amount !== target.params.amount) return `it is for another amount than ${target.key}`;
  const bytesOf = ({ id, request }: Case): string => request.replaceAll(id, '');
  return bytesOf(known) === bytesOf(target) && `it makes the request of ${target.key} again`;
};

const isTheOneCompensation: Rule = (dispatch) => {
  const { witness, known } = dispatch;
  const target = witness.cases.get(known.operation.proposal.compensates);
  if (!target) return false;
  witness.world.reached.add('compensation sent');
  if (!target.events.some(({ status }) => status === 'confirmed')) return `${target.key} was never confirmed`;
  const rival = [...witness.cases.values()].find(
    (other) =>
      other !== known &&
      other.operation.proposal.compensates === target.id &&
      other.shown.effect !== 'none' &&
      !slippedPast(dispatch, other),
  );
  return rival && `${rival.key} compensates ${target.key} too`;
};

const hasOpenWork: Rule = ({ witness, known }) =>
  witness.work(known.operation.proposal.work?.id)?.isClosed && 'its work is closed';

const isSameRequest: Rule = ({ known, release }) =>
  ((release === 'action removed' && actionOf(known) === 'credit') ||
    known.request.includes('\\"v\\"') !== (release === 'other bytes')) &&
  "its sender's configuration renders other bytes";

const hasItsSubject: Rule = (dispatch) => {
  const { witness, known, event } = dispatch;
  const { world, provider } = witness;
  const others = witness.neighboursOf(known);
  // A person may send it past a `reopened` whose evidence has not come.
  const isWarned = (other: Case): boolean => event.data.authority === 'policy' && witness.subjects.warned(known, other);
  const rival = others.find((it) => it.shown.effect === 'possible' && (isWarned(it) || !slippedPast(dispatch, it)));
  if (rival) return `${rival.key} is ${rival.shown.status} on the same subject`;
  const reopened = others.find(isWarned);
  if (reopened) return `${reopened.key} was being revived on the same subject`;

  const { named, proposal } = known.operation;
  const sentAt = (other?: Case): number => other?.attempts.at(-1)?.step ?? -1;
  const namedAt = Math.max(...[...named, proposal.compensates].map((id) => sentAt(witness.cases.get(id))));
  const entries = provider.ledger.filter(({ account }) => account === known.account);
  for (const other of others) {
    const [effect] = provider.effectsOf(other.id);
    if (!effect) continue;
    world.reached.add('second effect on a subject');
    if (shareAWindow(witness, known, other) && sentAt(other) > namedAt) {
      return `it does not name ${other.key}, which had an effect on its subject`;
    }
    if (event.payload && JSON.parse(event.payload).state.entries <= entries.indexOf(effect)) {
      return `its preflight is older than the effect of ${other.key}`;
    }
  }
};

const tookItsSubject: Rule = ({ witness, known }) =>
  witness.world.scenario.setup.subject !== 'none' &&
  !witness.subjects.isTakenAnew(known) &&
  'it wrote no entry of its own to its subject';

const meetsItsPreconditions: Rule = ({ witness, event }) =>
  witness.world.scenario.setup.feature === 'preflight' &&
  !JSON.parse(event.payload)?.state.open &&
  'a precondition failed';

const hasReplacedItsPredecessor: Rule = (dispatch) => {
  const { witness, known } = dispatch;
  const predecessor = witness.cases.get(known.operation.proposal.supersedes);
  if (!predecessor) return false;
  witness.world.reached.add('successor sent');
  const replaced = witness.replacedBy(known);
  if (replaced.length === 0) return `it has not replaced ${predecessor.key}`;
  const rival = replaced.find((it) => it.shown.effect !== 'none' && !slippedPast(dispatch, it));
  return rival && `its predecessor ${rival.key} is ${rival.shown.status}`;
};

const RULES = [
  isOpen,
  isNotPaused,
  isAuthorized,
  recordsWhatWasObserved,
  followsItsRequirement,
  respectsANoOnItsSubject,
  respectsANoToItsPredecessors,
  respectsANoToTheLastCompensation,
  isWithinBudget,
  hasOpenWork,
  undoesItsTargetAlone,
  isTheOneCompensation,
  isSameRequest,
  hasItsSubject,
  tookItsSubject,
  meetsItsPreconditions,
  hasReplacedItsPredecessor,
];

export function faultOfDispatch(dispatch: Dispatch): string | null {
  for (const rule of RULES) {
    const fault = rule(dispatch);
    if (fault) return fault;
  }
  return null;
}
