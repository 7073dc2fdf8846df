import type { Value } from '@outlive/sqlite';
import type { Write } from '../journal.js';

/** A write with its events as one flat run of columns, which crosses to a thread far more cheaply than objects do. */
export type PackedWrite = [stream: string, expectedRevision: number, columns: Value[]];

/** In the order of the writer's INSERT. The id comes first. */
export const COLUMNS_PER_EVENT = 11;

export function pack({ stream, expectedRevision, events }: Write): PackedWrite {
  const columns: Value[] = [];
  for (const { id, type, version, at, actor, hash, previousHash, payloadHash, salt, data, payload } of events) {
    columns.push(id, type, version, at, actor, hash, previousHash, payloadHash, salt, data, payload);
  }
  return [stream, expectedRevision, columns];
}
