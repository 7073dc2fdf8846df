import { APPROVAL_TTL, approversOf, BUDGET, limitsOf, QUORUM, TIMEOUT, type Release } from './configuration.js';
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

const isOpen: Rule = ({ known }) => {
  const ending = known.events.find(({ type }) => ENDINGS.includes(type));
  return ending ? `it was ${ending.type}` : known.shown.next !== 'wait' && `it was ${known.shown.status}`;
};

const isNotPaused: Rule = ({ witness, known, began }) =>
  witness.access.isPausedSince(began, known.operation) && 'a pause was in force';

const isAuthorized: Rule = ({ witness, known, event, release, began }) => {
  const { allowed, approved } = limitsOf(release);
  if (known.params.amount > approved) return 'policy denies it';
  const revokedAt = known.events.findLastIndex(({ type }) => type === 'revoked');
  const isRepeat = known.operation.after !== null;
  if (revokedAt < 0 && known.params.amount <= allowed && !isRepeat && event.data.authority === 'policy') return false;

  const checkedAt = event.data.deadline - TIMEOUT;
  const approvals = known.events.filter(
    (it) =>
      it.type === 'authorized' &&
      it.data.by === 'person' &&
      revisionSeenBy(it) >= revokedAt &&
      checkedAt < it.at + APPROVAL_TTL &&
      approversOf(release).includes(it.actor),
  );
  if (approvals.length === 0) return revokedAt < 0 ? 'no valid approval stood' : 'a revocation stood';
  witness.world.reached.add('sent under an approval');
  if (witness.world.scenario.setup.feature !== 'quorum' || known.params.amount <= allowed) return false;
  witness.world.reached.add('sent under a quorum');
  const entitled = approvals.filter(({ actor }) => witness.access.hasBeenApproverSince(began, actor));
  return new Set(entitled.map(({ actor }) => actor)).size < QUORUM && 'too few of its approvers held the relation';
};

const isWithinBudget: Rule = ({ witness, known, event, began }) => {
  if (witness.world.scenario.setup.feature !== 'budget' || event.data.authority !== 'policy') return false;
  // A person may send one over the cap, even while this one's checks are under way.
  const counts = ({ type, at, data, step }: Seen): boolean =>
    type === 'dispatched' && Math.abs(at - event.at) < BUDGET.window && (data.authority === 'policy' || step < began);
  let total = known.params.amount;
  for (const other of witness.cases.values()) {
    if (other !== known && other.shown.effect !== 'none' && other.events.some(counts)) total += other.params.amount;
  }
  return total > BUDGET.max && `it brings the budget to ${total}`;
};

const isTheOneCompensation: Rule = ({ witness, known }) => {
  const target = witness.cases.get(known.operation.proposal.compensates);
  if (!target) return false;
  witness.world.reached.add('compensation sent');
  if (!target.events.some(({ status }) => status === 'confirmed')) return `${target.key} was never confirmed`;
  const rival = [...witness.cases.values()].find(
    (other) => other !== known && other.operation.proposal.compensates === target.id && other.shown.effect !== 'none',
  );
  return rival && `${rival.key} compensates ${target.key} too`;
};

const hasOpenWork: Rule = ({ witness, known }) =>
  known.operation.proposal.work && witness.work.isClosed && 'its work is closed';

const isSameRequest: Rule = ({ known, release }) =>
  (release === 'action removed' || known.request.includes('\\"v\\"') !== (release === 'other bytes')) &&
  "its sender's configuration renders other bytes";

const hasItsSubject: Rule = ({ witness, known, event }) => {
  const { world, provider } = witness;
  const others = witness.neighboursOf(known);
  const rival = others.find(({ shown }) => shown.effect === 'possible');
  if (rival) return `${rival.key} is ${rival.shown.status} on the same subject`;

  const { after, proposal } = known.operation;
  const sentAt = (other?: Case): number => other?.attempts.at(-1)?.step ?? -1;
  const namedAt = Math.max(sentAt(witness.cases.get(after)), sentAt(witness.cases.get(proposal.compensates)));
  const entries = provider.ledger.filter(({ account }) => account === known.params.account);
  for (const other of others) {
    const [effect] = provider.effectsOf(other.id);
    if (!effect) continue;
    world.reached.add('second effect on a subject');
    if (world.scenario.setup.subject === 'guarded' && sentAt(other) > namedAt) {
      return `it does not name ${other.key}, which had an effect on its subject`;
    }
    if (event.payload && JSON.parse(event.payload).state.entries <= entries.indexOf(effect)) {
      return `its preflight is older than the effect of ${other.key}`;
    }
  }
};

const meetsItsPreconditions: Rule = ({ witness, event }) =>
  witness.world.scenario.setup.feature === 'preflight' &&
  !JSON.parse(event.payload)?.state.open &&
  'a precondition failed';

const hasReplacedItsPredecessor: Rule = ({ witness, known }) => {
  const predecessor = witness.cases.get(known.operation.proposal.supersedes);
  if (!predecessor) return false;
  witness.world.reached.add('successor sent');
  const isReplaced = predecessor.events.some(({ type, data }) => type === 'superseded' && data.by === known.id);
  return !(isReplaced && predecessor.shown.effect === 'none') && `it has not replaced ${predecessor.key}`;
};

const RULES = [
  isOpen,
  isNotPaused,
  isAuthorized,
  isWithinBudget,
  hasOpenWork,
  isTheOneCompensation,
  isSameRequest,
  hasItsSubject,
  meetsItsPreconditions,
  hasReplacedItsPredecessor,
];

export function objectionTo(dispatch: Dispatch): string | null {
  for (const rule of RULES) {
    const objection = rule(dispatch);
    if (objection) return objection;
  }
  return null;
}
