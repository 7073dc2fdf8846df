const DAY = 86_400_000;
const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY };

/** A hundred years, so that a time plus a duration is always a date. */
const LONGEST = 36_500 * DAY;

/** Reads `250ms`, `10s`, `5m`, `1.5h` or `7d` as milliseconds. Null for anything else, a part of a millisecond too. */
export function parseDuration(text: string): number | null {
  const [, whole, fraction = '', unit = ''] = /^(\d{1,13})(?:\.(\d{1,6}))? ?([a-z]+)$/i.exec(text.trim()) ?? [];
  const size = UNITS[unit.toLowerCase()];
  if (typeof size !== 'number') return null;
  const ms = Number(whole) * size + (Number(fraction) * size) / 10 ** fraction.length;
  return Number.isInteger(ms) && ms <= LONGEST ? ms : null;
}
