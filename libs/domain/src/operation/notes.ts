import { sameJson } from '../json.js';
import { Refusal } from '../refusal.js';
import type { History } from './details.js';
import type { Context, Noted } from './events.js';
import { isOpen } from './standing.js';
import type { Operation } from './state.js';

/** Of comments, and again of repeated or refused proposals, so that a looping agent cannot grow a stream. */
export const MAX_NOTES = 100;

export function comment(operation: Operation, text: string, context?: Context): Noted[] | Refusal {
  if (operation.notes.comments >= MAX_NOTES) {
    return new Refusal('invalid_state', `An operation keeps at most ${MAX_NOTES} notes.`, operation.id);
  }
  return [{ type: 'noted', data: { kind: 'comment' }, payload: { detail: text, context } }];
}

/** A proposal that met this operation is noted, unless it tells nothing new. */
export function noteProposal({ operation, details }: History, actor: string, note: Noted): Noted[] {
  if (details.params === null || operation.notes.repeats >= MAX_NOTES) return [];
  const context = note.payload?.context;
  const isOriginal = actor === operation.proposedBy && (!context || sameJson(context, details.context));
  if (note.data.kind === 'repeat' && isOriginal) return [];
  const isNoted = details.repeats.some(
    (earlier) =>
      earlier.actor === actor &&
      earlier.note.data.kind === note.data.kind &&
      sameJson(earlier.note.payload ?? {}, note.payload ?? {}),
  );
  return isNoted ? [] : [note];
}

/** Those that may yet be sent, and the last successor even once it has ended, since the next is linked under its revision. */
export function rivalsToWarn<Rival extends History>(revived: History, contenders: readonly Rival[]): Rival[] {
  const successors = new Set([revived, ...contenders].map(({ operation }) => operation.supersededBy));
  return contenders.filter(
    ({ operation }) => isOpen(operation) || (successors.has(operation.id) && operation.supersededBy === null),
  );
}

/** It also moves the rival's stream on, so that an attempt which was decided before the revival is not recorded. */
export const warnOfRevival = (revived: string): Noted => ({
  type: 'noted',
  data: { kind: 'comment' },
  payload: { detail: `${revived}, whose place this takes, may have had its effect after all.` },
});
