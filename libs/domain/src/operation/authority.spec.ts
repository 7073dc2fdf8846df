import { approve, currentAuthority, failedPrecondition, tighten } from '../index.js';
import { allowed, approved, fact, given, history, proposed, sent } from '../spec/story.js';

const ruling = (then, fields = {}) => ({
  then,
  actionHash: 'h',
  rule: 1,
  approvalTtl: 1000,
  quorum: 1,
  approvers: null,
  ...fields,
});
const anyone = { proposerMayPropose: true, mayApprove: () => true };
const allBut = (name) => ({ ...anyone, mayApprove: ({ by }) => by !== name });
const asked = proposed({ asks: 'policy' });
const revoked = fact('revoked', { reason: 'revoked' });

describe('an approval', () => {
  const approval =
    (by, revision, { quorum = 1, rights = anyone, now = 0 } = {}) =>
    (_, loaded) =>
      approve(loaded, { by, revision, claims: null }, ruling('require_approval', { quorum }), rights, now);
  const given1 = (data = {}) => approved('user:a', { actionHash: 'h', rule: 1, requestHash: 'r', ...data });

  it('binds the request, until its time is up', () => {
    given(asked).when(approval('user:a', 0)).yields(given1()).leaves('authorized');
  });

  it('checks the right first, then the revision, then a repeat, then the status', () => {
    given(asked, revoked)
      .when(approval('user:a', 0, { rights: allBut('user:a') }))
      .isRefused('forbidden');
    given(asked, approved(), revoked).when(approval('user:a', 0)).isRefused('stale_revision');
    given(asked, approved(), sent()).when(approval('user:a', 0)).yields();
    given(asked, approved(), sent()).when(approval('user:b', 0)).isRefused('invalid_state');
  });

  it('cannot name a revision that does not exist yet', () =>
    given(asked).when(approval('user:a', 7)).isRefused('stale_revision'));

  it('is not made stale by a note', () => {
    given(asked, fact('noted', { kind: 'repeat' }))
      .when(approval('user:a', 0))
      .leaves('authorized');
  });

  it('names the operation that took the subject', () => {
    given(allowed(), fact('blocked', { reason: 'subject_conflict', conflictsWith: 'op_0' }))
      .when(approval('user:a', 2))
      .yields(given1({ after: 'op_0' }));
  });

  it('completes a quorum only with different people, whose approvals still hold', () => {
    const half = given(asked, approved('user:a', { complete: false }));
    given(asked)
      .when(approval('user:a', 0, { quorum: 2 }))
      .leaves('proposed');
    half.when(approval('user:a', 1, { quorum: 2 })).yields();
    half.when(approval('user:b', 0, { quorum: 2 })).leaves('authorized');
    half.when(approval('user:b', 0, { quorum: 2, now: 1000 })).leaves('proposed');
    half.when(approval('user:b', 0, { quorum: 2, rights: allBut('user:a') })).leaves('proposed');
    half.when(approval('user:a', 1, { quorum: 1 })).leaves('authorized');
  });
});

describe('before every attempt', () => {
  function verdict(events, policy, rights = anyone, now = 0) {
    const authority = currentAuthority(history(events).operation, policy, rights, now);
    return authority.holds || `${authority.fact.type} ${authority.fact.data.reason ?? authority.fact.data.by}`;
  }
  const person = [asked, approved()];

  it.each([
    ['policy that still allows', verdict(allowed(), ruling('allow')), 'policy'],
    ['policy that now denies', verdict(allowed(), ruling('deny')), 'denied policy'],
    ['policy that now wants a person', verdict(allowed(), ruling('require_approval')), 'revoked authority_lost'],
    [
      'a proposer who lost the action',
      verdict(allowed(), ruling('allow'), { ...anyone, proposerMayPropose: false }),
      'revoked authority_lost',
    ],
    [
      'a budget that is spent',
      verdict(allowed(), tighten(ruling('allow'), 'require_approval', 'over_budget')),
      'revoked over_budget',
    ],
    ['an approval that holds', verdict(person, ruling('require_approval'), anyone, 999), ['user:a']],
    ['an approval that expired', verdict(person, ruling('require_approval'), anyone, 1000), 'revoked expired'],
    [
      'a shortened approvalTtl',
      verdict(person, ruling('require_approval', { approvalTtl: 10 }), anyone, 10),
      'revoked expired',
    ],
    [
      'an approver who lost the right',
      verdict(person, ruling('require_approval'), allBut('user:a')),
      'revoked authority_lost',
    ],
    ['a raised quorum', verdict(person, ruling('require_approval', { quorum: 2 })), 'revoked authority_lost'],
    ['an approval that policy now denies', verdict(person, ruling('deny')), 'denied policy'],
  ])('judges %s', (_, actual, expected) => expect(actual).toEqual(expected));

  it('lets onRepeat tighten policy, and never loosen it', () => {
    expect(tighten(ruling('allow'), 'require_approval', 'repeat')).toMatchObject({
      then: 'require_approval',
      tightenedBy: 'repeat',
    });
    expect(tighten(ruling('deny'), 'allow', 'repeat')).toEqual(ruling('deny'));
  });
});

describe('preconditions', () => {
  const check = (events, state, unmet = null) =>
    failedPrecondition(history(events), { state, unmet }, ['balance'])?.data.reason;
  const seen = [proposed({}, { state: { balance: 0, name: 'a' } }), approved()];

  it('let no approval override a requirement', () =>
    expect(check(seen, { balance: 0 }, 'Closed.')).toBe('precondition_failed'));

  it("bind a person's approval to the named fields only, and policy's to none", () => {
    expect(check(seen, { balance: 0, name: 'b' })).toBeUndefined();
    expect(check(seen, { balance: 5, name: 'a' })).toBe('state_changed');
    expect(check(allowed(), { balance: 5 })).toBeUndefined();
  });

  it('ask again when the approver saw no state', () =>
    expect(check([asked, approved()], { balance: 0 })).toBe('state_changed'));

  it('take the new state from a new approval, and not from a retry', () => {
    const moved = [seen, fact('blocked', { reason: 'state_changed' }, { state: { balance: 5 } })];
    expect(check([moved, approved()], { balance: 5 })).toBeUndefined();
    expect(check([moved, fact('retried')], { balance: 5 })).toBe('state_changed');
  });
});
