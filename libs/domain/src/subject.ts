import type { Fact } from './envelope.js';
import { standing } from './operation/standing.js';
import type { Operation } from './operation/state.js';

export type SubjectFact =
  /**
   * Written ahead of every `dispatched`, and only when every other operation on the subject has settled. So all that
   * matters of the past is the latest confirmed operation, and `lastConfirmed` is the revision of its entry.
   */
  | Fact<'attempted', { operation: string; lastConfirmed?: number }>
  /** Late evidence, or a restore, made an effect possible again. */
  | Fact<'reopened', { operation: string }>;

/** Another operation on the subject. Lists of them are newest first. */
export interface Neighbour {
  operation: Operation;
  isLastEntry: boolean;
}

export type SubjectVerdict = { is: 'free' } | { is: 'busy' | 'taken'; by: Operation };

function isUnsettled({ operation, isLastEntry }: Neighbour): boolean {
  const { status, effect } = standing(operation);
  // The last entry may be one whose `dispatched` is still on its way.
  return effect === 'possible' || (isLastEntry && status === 'authorized');
}

/** `named` are the operations that this one says it comes after. */
export function judgeSubject(
  neighbours: readonly Neighbour[],
  named: readonly (string | null | undefined)[],
  repeatWindow: number,
  now: number,
): SubjectVerdict {
  const isRecent = ({ operation }: Neighbour): boolean =>
    standing(operation).status === 'confirmed' && now < operation.movedAt + repeatWindow;
  const latest = neighbours.find((neighbour) => isUnsettled(neighbour) || isRecent(neighbour))?.operation;
  if (latest && repeatWindow > 0 && !named.includes(latest.id)) return { is: 'taken', by: latest };
  const unsettled = neighbours.find(isUnsettled);
  return unsettled ? { is: 'busy', by: unsettled.operation } : { is: 'free' };
}
