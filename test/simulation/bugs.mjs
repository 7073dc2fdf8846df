// Plausible simplifications of the protocol, each as `[file, text, replacement]`. The simulator must catch every one.
const domain = (name) => `libs/domain/src/${name}.ts`;
const engine = (name) => `libs/engine/src/${name}.ts`;
const NEXT_STEP = domain('operation/next-step');
const EVIDENCE = domain('operation/evidence');
const STANDING = domain('operation/standing');
const SUBJECT = domain('subject');

const KEY_COVERS = 'now + terms.timeout + clockSkew <= firstAt + terms.keyRetention / 2';
const IS_UNKNOWN = "if (anyFound(attempts, 'unknown'))";
const HOLDS_UNSENT = "(isLastEntry && status === 'authorized')";

export const BUGS = {
  'resend-unknown': [[NEXT_STEP, `terms.keyRetention !== null && ${KEY_COVERS}`, 'true']],
  'no-expiry-rule': [[NEXT_STEP, KEY_COVERS, 'true']],
  'whole-retention': [[NEXT_STEP, 'terms.keyRetention / 2', 'terms.keyRetention']],
  'failed-ends': [[STANDING, IS_UNKNOWN, "if (anyFound(attempts, 'unknown') && !operation.rejected)"]],
  'revoked-shows-none': [[STANDING, IS_UNKNOWN, "if (anyFound(attempts, 'unknown') && !operation.revoked)"]],
  'absent-at-once': [[EVIDENCE, 'lookup.began.at < absenceProvableAt(', '0 > absenceProvableAt(']],
  'absent-without-skew': [[EVIDENCE, '+ authoritativeAfter + clockSkew + 1', '+ authoritativeAfter + 1']],
  'absent-after-pending': [
    [EVIDENCE, 'if (operation.records.some(stands)) return [];', ''],
    [
      domain('operation/evolve'),
      "if (source === 'operator' || finding === 'committed') return finding;",
      "if (source === 'operator' || finding === 'committed' || finding === 'absent') return finding;",
    ],
  ],
  'absent-covers-later-attempts': [
    [
      EVIDENCE,
      'const possible = covered.filter(isPossible);',
      'const possible = operation.attempts.filter(isPossible);',
    ],
  ],
  'resolve-without-revision': [[EVIDENCE, 'revision < operation.evidenceAt ||', '']],
  'approve-by-hash-alone': [[domain('operation/authority'), 'request.revision < operation.heldAt ||', '']],
  'loser-sends-too': [[engine('process/drive'), '(await commit) ?', '((await commit), true) ?']],
  'unknown-append-counts': [
    [engine('store/store'), "if (result.outcome === 'appended') break;", "if (result.outcome !== 'refused') break;"],
  ],
  'unsent-never-holds': [[SUBJECT, HOLDS_UNSENT, 'false']],
  'parked-holds': [[SUBJECT, HOLDS_UNSENT, "(isLastEntry && ['authorized', 'proposed', 'blocked'].includes(status))"]],
  'self-is-p': [[engine('store/subjects'), 'entry.data.operation === self ?', 'false ?']],
  'append-once': [
    [engine('process/attempt'), 'if (subject) takeSubject(', 'if (subject && attempt === 1) takeSubject('],
  ],
  'subject-without-revision': [
    [
      engine('process/clearance'),
      'const latest = await services.access.current();',
      `const latest = await services.access.current();
       if (subject) subject.tip = (await store.readOne(subject.stream)) ?? subject.tip;`,
    ],
  ],
  'authorize-unlinked': [
    [
      engine('links'),
      'steps.push((draft) => draft.extend(predecessor, facts, by));',
      'steps.push((draft) => draft.writes.length > 0 && draft.extend(predecessor, facts, by));',
    ],
  ],
  'pause-unseen-by-proposals': [[engine('proposal/admit'), '!isPaused(access, loaded.operation)', 'true']],
  'approvers-not-asked-again': [[domain('operation/authority'), 'grant.filter(rights.mayApprove)', 'grant']],
  'budget-not-weighed-again': [[engine('process/clearance'), 'moment.now, budgets.isOver)', 'moment.now)']],
  'earlier-holder-not-fenced': [[domain('work'), 'leaseLost(work, lease, now) ?? mismatch(', 'mismatch(']],
  'authorize-unattached': [[engine('links'), '!(await isAttached(store, work, id))', 'false']],
};
