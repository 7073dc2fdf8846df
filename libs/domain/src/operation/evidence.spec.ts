import { observeAnswer, observeLookup, providerIdOf, resolve } from '../index.js';
import {
  allowed,
  answered,
  at,
  escalated,
  fact,
  given,
  history,
  lookedUp,
  lost,
  sent,
  SKEW,
  terms,
} from '../spec/story.js';

const answer =
  (number, finding, fields = {}) =>
  (operation) =>
    observeAnswer(
      operation,
      number,
      { source: 'response', finding, providerId: null, replayed: null, retryAfter: null, ...fields },
      terms.reconciled,
      at(1000),
    );
const unsent = (number) => [sent(number), answered(number, 'retryable', { source: 'transport' })];
const lookup =
  (records, began = {}, authoritativeAfter = 30_000) =>
  (operation) =>
    observeLookup(
      operation,
      {
        began: { at: 1e6, revision: operation.revision, attempts: operation.attempts.length, ...began },
        records,
        authoritativeAfter,
      },
      SKEW,
    );
const record = (id, finding = 'committed') => ({ id, finding, record: {} });
const cr1 = { providerId: 'cr_1' };
const confirmed = [allowed(), sent(), answered(1, 'committed', cr1)];
const pending = [allowed(), sent(), answered(1, 'pending', { ...cr1, recovered: false })];

describe('a response', () => {
  it('confirms, and is known to have made the effect when it is the only attempt', () => {
    given(allowed(), sent())
      .when(answer(1, 'committed', cr1))
      .yields(answered(1, 'committed', { ...cr1, recovered: false }));
  });

  it('proves a recovery only by a replay marker', () => {
    const resent = given(allowed(), lost(), sent(2));
    resent
      .when(answer(2, 'committed', { ...cr1, replayed: true }))
      .yields(answered(2, 'committed', { ...cr1, recovered: true }));
    resent.when(answer(2, 'committed', cr1)).yields(answered(2, 'committed', cr1));
  });

  it('does not count attempts that made no connection towards the backoff after an answer', () => {
    const { operation } = history(allowed(), sent(1), answered(1, 'retryable'), [2, 3, 4].map(unsent), sent(5));
    expect(answer(5, 'retryable')(operation)[0].data).toMatchObject({ notBefore: 2000 });
  });

  it('waits little longer than it has been trying, however often a flapping provider has called it early', () => {
    const { operation } = history(allowed(), [1, 2, 3, 4, 5, 6, 7, 8].map(unsent), sent(9));
    expect(answer(9, 'retryable', { source: 'transport' })(operation)[0].data).toMatchObject({ notBefore: 3000 });
  });

  it('backs off further with each attempt, and honours Retry-After', () => {
    given(allowed(), sent())
      .when(answer(1, 'retryable'))
      .yields(answered(1, 'retryable', { notBefore: 1500 }));
    given(allowed(), lost(), sent(2))
      .when(answer(2, 'retryable'))
      .yields(answered(2, 'retryable', { notBefore: 2000 }));
    given(allowed(), sent())
      .when(answer(1, 'retryable', { retryAfter: 90_000 }))
      .yields(answered(1, 'retryable', { notBefore: 91_000 }));
  });

  it('is recorded once', () => {
    given(confirmed)
      .when(answer(1, 'committed', cr1))
      .yields();
    given(allowed(), lost())
      .when(answer(1, 'unknown', { source: 'transport' }))
      .yields();
  });

  it('settles an attempt that another replica had given up on', () => {
    given(allowed(), lost(), escalated())
      .when(answer(1, 'committed', cr1))
      .leaves('confirmed');
  });

  it('escalates when it shows an effect that had been ruled out, even on an ended operation', () => {
    given(allowed(), lost(), lookedUp([1], 'absent'), fact('cancelled'))
      .when(answer(1, 'committed', cr1))
      .leaves('escalated/contradiction');
  });

  it('escalates when it shows a second effect, with or without ids', () => {
    const before = [allowed(), lost(), lookedUp([1], 'absent'), sent(2)];
    given(before, answered(2, 'committed', { providerId: 'cr_2' }))
      .when(answer(1, 'committed', cr1))
      .leaves('escalated/duplicate_effect');
    given(before, answered(2, 'committed')).when(answer(1, 'committed')).leaves('escalated/duplicate_effect');
  });

  it('escalates when it claims the effect that a later, unanswered attempt was credited with', () => {
    const before = [allowed(), lost(), lookedUp([1], 'absent'), sent(2)];
    given(before, lookedUp([2], 'committed', cr1))
      .when(answer(1, 'committed', cr1))
      .leaves('escalated/contradiction');
    given(before, answered(2, 'committed', cr1))
      .when(answer(1, 'committed', cr1))
      .leaves('confirmed');
  });

  it('is no news when it says pending of a record that an operator saw pending, unless it answers a resend', () => {
    const overruled = (finding) => [
      allowed(),
      lost(),
      lookedUp([1], 'pending', cr1),
      escalated('pending_too_long'),
      answered(1, finding, { source: 'operator' }),
    ];
    given(overruled('failed'))
      .when(answer(1, 'pending', cr1))
      .leaves('failed/rejected');
    given(overruled('absent'), sent(2))
      .when(answer(2, 'pending', cr1))
      .leaves('pending');
  });

  it('changes nothing when it shows, late, the effect that is already known', () => {
    given(allowed(), lost(), lookedUp([1], 'committed', cr1))
      .when(answer(1, 'committed', cr1))
      .leaves('confirmed');
    given(allowed(), lost(), lookedUp([1], 'failed', cr1))
      .when(answer(1, 'pending', cr1))
      .leaves('failed/rejected');
  });
});

describe('a lookup', () => {
  it('confirms, as a recovery', () => {
    given(allowed(), lost())
      .when(lookup([record('cr_1')]))
      .yields(lookedUp([1], 'committed', { ...cr1, recovered: true }));
  });

  it('is no recovery when the answer had come', () => {
    given(pending)
      .when(lookup([record('cr_1')]))
      .yields(lookedUp([1], 'committed', { ...cr1, recovered: false }));
  });

  it('proves absence only if it began long enough after the deadline, clock skew included', () => {
    given(allowed(), lost())
      .when(lookup([], { at: 40_100 }))
      .yields();
    given(allowed(), lost())
      .when(lookup([], { at: 40_101 }))
      .yields(lookedUp([1], 'absent'));
  });

  it('never proves absence without authoritativeAfter', () => {
    given(allowed(), lost())
      .when(lookup([], {}, null))
      .yields();
  });

  it('says nothing of an attempt made after it began', () => {
    given(allowed(), lost(), lost(2))
      .when(lookup([], { attempts: 1 }))
      .yields(lookedUp([1], 'absent'))
      .leaves('unknown');
  });

  it('proves nothing by finding nothing once the provider has had the request', () => {
    given(pending).when(lookup([])).yields();
    given(confirmed).when(lookup([])).yields();
  });

  it('appends nothing when it tells nothing new', () => {
    given(pending)
      .when(lookup([record('cr_1', 'pending')]))
      .yields();
    given(confirmed)
      .when(lookup([record('cr_1')]))
      .yields();
    given(confirmed)
      .when(lookup([record('cr_1', 'pending')]))
      .yields();
  });

  it('escalates on several records, or on another one', () => {
    given(allowed(), lost())
      .when(lookup([record('cr_1'), record('cr_2')]))
      .leaves('escalated/duplicate_effect');
    given(confirmed)
      .when(lookup([record('cr_2')]))
      .leaves('escalated/duplicate_effect');
  });

  it.each([
    ['one id', [{ ...record('cr_1'), partial: true }]],
    ['one id, given twice', [record('cr_1'), record('cr_1', 'failed')]],
    ['an id each', [record('cr_1'), record('cr_2', 'failed')]],
    ['no id', [record(null), record(null, 'failed')]],
  ])('escalates a partly done batch under %s, which nobody can then call without effect', (_, records) => {
    const before = [allowed(), lost()];
    given(before).when(lookup(records)).leaves('escalated/partial_effect');
    const facts = lookup(records)(history(...before).operation);
    given(before, facts).when(lookup(records)).yields();
    const failed = {
      finding: 'failed',
      reason: 'Checked.',
      revision: history(...before, ...facts).operation.revision,
    } as const;
    given(before, facts)
      .when((operation) => resolve(operation, failed, at(1e9)))
      .isRefused('invalid_state');
  });

  it('escalates on a record for an operation that was thought to have none', () => {
    given(allowed(), sent(), answered(1, 'failed'))
      .when(lookup([record('cr_1')]))
      .leaves('escalated/contradiction');
  });

  it('takes a success back only if it began after it, and names the same record', () => {
    given(confirmed)
      .when(lookup([record('cr_1', 'failed')]))
      .leaves('failed/reversed');
    given(confirmed)
      .when(lookup([record('cr_1', 'failed')], { revision: 3 }))
      .yields();
    given(confirmed)
      .when(lookup([record('cr_9', 'failed')]))
      .yields();
  });

  it('follows the known record even when it gives no ids', () => {
    given(pending)
      .when(lookup([record(null, 'failed')]))
      .leaves('failed/rejected');
    given(pending)
      .when(lookup([record(null, 'pending')]))
      .yields();
    given(confirmed)
      .when(lookup([record(null, 'failed')]))
      .yields();
  });

  it('does not credit a record that an operator overruled to a later attempt', () => {
    const events = [pending, escalated('pending_too_long'), answered(1, 'absent', { source: 'operator' }), lost(2)];
    expect(providerIdOf(history(events).operation)).toBeNull();
    given(events)
      .when(lookup([record('cr_1', 'failed')], {}, null))
      .yields();
    given(events)
      .when(lookup([record('cr_1', 'failed'), record('cr_2')]))
      .leaves('confirmed');
    given(events)
      .when(lookup([record('cr_1')]))
      .leaves('escalated/contradiction');
  });

  it('does not fail an attempt that is still in flight', () => {
    given(allowed(), sent())
      .when(lookup([record('cr_1', 'failed')], { at: 5000 }))
      .yields();
  });
});

describe("an operator's word", () => {
  const stuck = [allowed(), lost(), escalated()];
  const says =
    (finding, fields = {}, now = 60_000) =>
    (operation) =>
      resolve(operation, { finding, reason: 'checked', revision: operation.revision, ...fields }, at(now));
  const resolved = (finding) => answered(1, finding, { source: 'operator' });
  const several = [
    lookedUp([1], 'unknown', { records: [record('cr_1'), record('cr_2')] }),
    escalated('duplicate_effect'),
  ];

  it('settles an escalation', () => {
    given(stuck).when(says('committed', cr1)).leaves('confirmed');
    given(stuck).when(says('failed')).leaves('failed/rejected');
    given(stuck).when(says('absent')).leaves('authorized');
  });

  it('is only for an escalated operation', () =>
    given(allowed(), lost()).when(says('committed')).isRefused('invalid_state'));

  it('is stale only after evidence that they had not seen', () => {
    given(stuck, fact('noted', { kind: 'comment' }))
      .when(says('absent', { revision: 5 }))
      .leaves('authorized');
    given(stuck, answered(1, 'unknown'))
      .when(says('absent', { revision: 5 }))
      .isRefused('stale_revision');
    given(stuck)
      .when(says('absent', { revision: 99 }))
      .isRefused('stale_revision');
  });

  it.each(['absent', 'failed'])('cannot be %s while a lease runs or a committed record stands', (finding) => {
    given(stuck)
      .when(says(finding, {}, 11_100))
      .isRefused('invalid_state');
    given(allowed(), lost(), several).when(says(finding)).isRefused('invalid_state');
  });

  it('is not overturned by evidence that they had seen, but is by more', () => {
    const settled = given(allowed(), lost(), several, resolved('committed'));
    settled.when(lookup([record('cr_1'), record('cr_2')])).yields();
    settled.when(lookup([record('cr_1'), record('cr_2'), record('cr_3')])).leaves('escalated/duplicate_effect');
    const overruled = given(pending, escalated('pending_too_long'), resolved('failed'));
    overruled.when(lookup([record('cr_1', 'pending')])).yields();
    overruled.when(lookup([record('cr_1')])).leaves('escalated/contradiction');
  });
});
