import type { Position } from '../journal.js';

export const toPosition = (row: number): Position => String(row).padStart(16, '0');

export function fromPosition(position: Position | null): number {
  if (position !== null && !/^\d{16}$/.test(position)) throw new RangeError('That position is from another journal.');
  return Number(position);
}
