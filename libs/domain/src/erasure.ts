import type { Fact } from './envelope.js';

/** A data key's stream. Whichever of a proposal and an erasure appends to it first, the other sees. */
export type DataKeyFact =
  /** Written ahead of the operation's `proposed`. */
  | Fact<'enrolled', { operation: string }>
  /** Always the last, and written before the key is destroyed. */
  | Fact<'erased', { erasure: string }>;

/** One request to erase, whether or not there was anything to erase. */
export type ErasureRecorded = Fact<
  'erasure_recorded',
  { id: string; dataKeys: string[]; operations: number },
  { reason: string }
>;

/** The reason is kept for ever, so it must not keep what was to be erased. */
export function withoutMentions(reason: string, dataSubject: string): string {
  const escaped = dataSubject.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  return reason.replace(new RegExp(`(?<![\\p{L}\\p{N}])${escaped}(?![\\p{L}\\p{N}])`, 'giu'), '[erased]');
}
