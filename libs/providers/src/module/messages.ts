import type { Outcome } from '../transport.js';

export interface ThreadData {
  path: string;
  settings: Record<string, string>;
}

export interface Invocation {
  id: number;
  /** `/EFFECT/FUNCTION`. */
  route: string;
  body: string;
  /** On `sharedClock`. */
  deadline: number;
}

/** First the routes that the module has, then one outcome for each invocation. */
export type Report = { routes: string[] } | { id: number; outcome: Outcome };

/** Monotonic, and the same in every thread. */
export const sharedClock = (): number => Number(process.hrtime.bigint()) / 1e6;

/** A module may throw anything. */
export function causeOf(thrown: unknown): string {
  const { message, code } = Object(thrown) as { message?: unknown; code?: unknown };
  const cause = [message, code, thrown].find((said) => typeof said === 'string' && said !== '');
  return typeof cause === 'string' ? cause.replace(/\.$/, '') : 'no cause was given';
}
