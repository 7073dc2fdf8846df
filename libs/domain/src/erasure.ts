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

/**
 * The marks of an import. `source` tells one copy from another. Only a key says whose it is, so no erasure can reach one
 * that has yet to be imported: either erasures wait for the keys, or the keys come too late.
 */
export type ImportFact = Fact<
  'import_began' | 'import_ended',
  {
    source: string;
    /** One of the keys that did not come. Erasures are refused while it is missing. */
    awaitedKey?: string;
    /** Keys are still missing, and can be added only while the erasures' stream ends at this revision. */
    lastErasure?: number;
  }
>;
