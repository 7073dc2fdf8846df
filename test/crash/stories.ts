// Where a process may die, under which contract, and what the provider must have seen in the end.
import { creditAction } from '../support/index.js';

/** `step` is `send`, or an event of the commit: its type or, for `observed`, its source and finding. */
export interface Cut {
  when: 'before' | 'after' | 'within';
  step: string;
  /** How many of the commit's writes happen, as on a journal that writes them one by one. */
  writes?: number;
}

const before = (step: string): Cut => ({ when: 'before', step });
const after = (step: string): Cut => ({ when: 'after', step });
const within = (step: string, writes: number): Cut => ({ when: 'within', step, writes });

export const inWords = ({ when, step, writes }: Cut) => `${when} ${step}${writes ? ` (${writes} written)` : ''}`;

// Every recovery sits out a lease of this length, and no honest request may take longer on a busy machine.
const timeout = '8s';

export const actions = {
  idempotent: creditAction('idempotent', { timeout }),
  // The provider ignores the key, so that it cannot hide a resend that the lookup should have prevented.
  keys_off: creditAction('idempotent', { timeout }),
  key_only: creditAction('idempotent', { timeout, lookup: undefined }),
  reconciled: creditAction('reconciled', { timeout }),
  at_most_once: creditAction('at-most-once', { timeout }),
};
export type Action = keyof typeof actions;

export interface Ending {
  status: string;
  posts: number;
  effects: number;
  /** Whether the effect is shown as one whose answer was lost. */
  recovered: boolean;
}

const ONCE: Ending = { status: 'confirmed', posts: 1, effects: 1, recovered: false };
const FOUND: Ending = { ...ONCE, recovered: true };
const REPLAYED: Ending = { ...FOUND, posts: 2 };
const escalated = (sent: number): Ending => ({ status: 'escalated', posts: sent, effects: sent, recovered: false });

type Endings = Partial<Record<Action, Ending>>;

const RESENT: Endings = { idempotent: ONCE, keys_off: ONCE, key_only: ONCE, reconciled: ONCE };
const LOOKED_UP: Endings = { idempotent: FOUND, keys_off: FOUND, reconciled: FOUND };
const UNHARMED: Endings = { ...RESENT, at_most_once: ONCE };
const NEVER_LEFT: Endings = { ...RESENT, at_most_once: escalated(0) };
const ANSWER_LOST: Endings = { ...LOOKED_UP, key_only: REPLAYED, at_most_once: escalated(1) };

export interface Story {
  /** One for each process that dies. */
  cuts: Cut[];
  /** How many requests have reached the provider when the last of them has died. */
  sent: number;
  /** Only the actions that come to these cuts. */
  endings: Endings;
  /** The call that the crash undid, and that its caller must therefore repeat. */
  lost?: 'proposal' | 'approval';
}

const fromTheSend: Story[] = [
  { cuts: [after('dispatched')], sent: 0, endings: NEVER_LEFT },
  { cuts: [before('send')], sent: 0, endings: NEVER_LEFT },
  { cuts: [after('send')], sent: 1, endings: ANSWER_LOST },
  { cuts: [before('response:committed')], sent: 1, endings: ANSWER_LOST },
  { cuts: [after('response:committed')], sent: 1, endings: UNHARMED },
];

export const allowed: Story[] = [
  { cuts: [before('proposed')], sent: 0, endings: UNHARMED, lost: 'proposal' },
  { cuts: [within('proposed', 1)], sent: 0, endings: UNHARMED },
  { cuts: [within('proposed', 2)], sent: 0, endings: UNHARMED },
  ...fromTheSend,
];

export const approved: Story[] = [
  { cuts: [after('proposed')], sent: 0, endings: UNHARMED, lost: 'approval' },
  { cuts: [before('authorized')], sent: 0, endings: UNHARMED, lost: 'approval' },
  { cuts: [after('authorized')], sent: 0, endings: UNHARMED },
  { cuts: [before('dispatched')], sent: 0, endings: UNHARMED },
  { cuts: [within('dispatched', 1)], sent: 0, endings: UNHARMED },
  ...fromTheSend,
];

/** The process that recovers from `first` dies too, on either side of `step`. */
const around = (first: Cut, step: string, sent: number, endings: Endings): Story[] =>
  [before(step), after(step)].map((second) => ({ cuts: [first, second], sent, endings }));

export const recovering: Story[] = [
  ...around(before('send'), 'transport:unknown', 0, NEVER_LEFT),
  ...around(before('send'), 'lookup:absent', 0, { reconciled: ONCE }),
  ...around(before('send'), 'dispatched', 0, RESENT),
  ...around(before('send'), 'escalated', 0, { at_most_once: escalated(0) }),
  { cuts: [before('send'), before('send')], sent: 0, endings: RESENT },
  { cuts: [before('send'), after('send')], sent: 1, endings: { ...LOOKED_UP, key_only: REPLAYED } },
  ...around(after('send'), 'transport:unknown', 1, ANSWER_LOST),
  ...around(after('send'), 'lookup:committed', 1, LOOKED_UP),
  ...around(after('send'), 'escalated', 1, { at_most_once: escalated(1) }),
  { cuts: [after('send'), after('send')], sent: 2, endings: { key_only: { ...REPLAYED, posts: 3 } } },
];
