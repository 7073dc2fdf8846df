import type { Terms } from '../terms.js';

type Range = Terms['backoff'];

/** Between three quarters of `delay` and all of it, and always within the range. */
const jittered = (delay: number, { min, max }: Range, chance: number): number =>
  Math.round(Math.max(min, Math.min(delay, max) * (1 - chance / 4)));

/**
 * The wait after the nth try in a row. `age` is the time since the first. It only shortens the wait after tries that came
 * early, as they do each time that a flapping provider seems to be back. Punctual tries never meet the cap, whatever their jitter.
 */
export function backoff(
  { backoff: range }: Pick<Terms, 'backoff'>,
  tries: number,
  chance: number,
  age = Infinity,
): number {
  return jittered(Math.min(range.min * 2 ** Math.min(tries - 1, 40), range.min + 1.5 * age), range, chance);
}

/** For tries that leave no event to count: the wait grows with the time already spent. */
export const backoffByAge = (range: Range, age: number, chance: number): number => jittered(age / 2, range, chance);
