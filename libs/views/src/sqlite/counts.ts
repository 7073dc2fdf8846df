import { GRAINS, type Count, type OperationRow, type Uncertain } from '../view-store.js';
import type { Prepare } from './statements.js';

export type Counted = Pick<OperationRow, 'status' | 'attempts' | 'repeats' | 'settledAt'> & {
  recovered: boolean | number;
};

interface Sum {
  operations: number;
  attempts: number;
  recoveries: number;
  repeats: number;
}

/** What one batch changes in the counts: each row as it was is taken out, and as it is now put in. */
export class Tally {
  /** By action, status and minute of settling. Nested, because a key of text would cost more than the row's insert. */
  private readonly sums = new Map<string, Map<string, Map<number | null, Sum>>>();

  add(action: string, { status, attempts, recovered, repeats, settledAt }: Counted, sign: 1 | -1): void {
    const minute = settledAt === null ? null : settledAt - (settledAt % GRAINS.minute);
    const ofAction = entry(this.sums, action, () => new Map<string, Map<number | null, Sum>>());
    const ofStatus = entry(ofAction, status, () => new Map<number | null, Sum>());
    const sum = entry(ofStatus, minute, () => ({ operations: 0, attempts: 0, recoveries: 0, repeats: 0 }));
    sum.operations += sign;
    sum.attempts += sign * attempts;
    sum.recoveries += sign * Number(recovered);
    sum.repeats += sign * repeats;
  }

  write(sql: Prepare): void {
    const upsert = sql(
      'INSERT INTO counts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count',
    );
    for (const [action, ofAction] of this.sums) {
      for (const [status, ofStatus] of ofAction) {
        for (const [minute, { operations, ...others }] of ofStatus) {
          for (const [name, count] of Object.entries({ [status]: operations, ...others })) {
            if (count !== 0) upsert.run(0, 0, action, name, count);
          }
          if (minute === null || operations === 0) continue;
          for (const grain of Object.values(GRAINS))
            upsert.run(grain, minute - (minute % grain), action, status, operations);
        }
      }
    }
  }
}

function entry<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

export const readCounts = (sql: Prepare, grain: number, from: number): Count[] =>
  sql<Count>('SELECT at, action, name, count FROM counts WHERE grain = ? AND at >= ? AND count <> 0').all(grain, from);

export const oldestUncertain = (sql: Prepare): Uncertain[] =>
  sql<Uncertain>(
    `SELECT id, o.action, status, uncertain_since AS since FROM counts CROSS JOIN operations AS o ON o.seq = (
       SELECT seq FROM operations INDEXED BY operations_uncertain
       WHERE action = counts.action AND status = counts.name AND uncertain_since IS NOT NULL
       ORDER BY uncertain_since, seq LIMIT 1)
     WHERE grain = 0`,
  ).all();
