import type { OperationRow } from '../view-store.js';
import { Tally, type Counted } from './counts.js';
import type { Prepare } from './statements.js';

function kindOf(sql: Prepare, { provider, action, proposedBy, status, next, reason }: OperationRow): number {
  const values = [provider, action, proposedBy, status, next, reason];
  const known = sql<{ id: number }>(
    'SELECT id FROM kinds WHERE provider = ? AND action = ? AND proposed_by = ? AND status = ? AND next = ? AND reason IS ?',
  ).get(...values);
  if (known) return known.id;
  const insert = sql(
    'INSERT INTO kinds (provider, action, proposed_by, status, next, reason) VALUES (?, ?, ?, ?, ?, ?)',
  );
  return insert.run(...values).lastInsertRowid;
}

/** New operations that follow each other and were created in the same second. */
interface Run {
  second: number;
  first: number;
  last: number;
}

function markSecond(sql: Prepare, { second, first, last }: Run): void {
  sql(
    `INSERT OR IGNORE INTO seconds (second, first_seq, last_seq)
     VALUES (?, coalesce((SELECT first_seq FROM seconds WHERE second > ? ORDER BY second LIMIT 1), ?), ?)`,
  ).run(second, second, first, last);
  sql('UPDATE seconds SET last_seq = ? WHERE second >= ?').run(last, second);
}

/** Inside the caller's transaction. */
export function writeRows(sql: Prepare, rows: OperationRow[]): void {
  const select = sql<Counted & { seq: number }>(
    'SELECT seq, status, attempts, recovered, repeats, settled_at AS settledAt FROM operations WHERE id = ?',
  );
  const insert = sql(
    `INSERT INTO operations (provider_id, status, next, reason, revision, updated_at, due_at, kind,
                             attempts, recovered, repeats, settled_at, uncertain_since,
                             id, action, provider, key, subject_hash, work, proposed_by, created_at)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
  );
  const update = sql(
    `UPDATE operations SET provider_id = ?, status = ?, next = ?, reason = ?, revision = ?, updated_at = ?, due_at = ?,
                           kind = ?, attempts = ?, recovered = ?, repeats = ?, settled_at = ?, uncertain_since = ?
     WHERE seq = ?`,
  );
  const addContext = sql('INSERT OR IGNORE INTO contexts (hash, seq) VALUES (unhex(?), ?)');
  const runs: Run[] = [];
  const tally = new Tally();
  for (const row of rows) {
    const { id, action, provider, key, subjectHash, work, proposedBy, createdAt } = row;
    const { providerId, status, next, reason, revision, updatedAt, dueAt } = row;
    const changing = [
      providerId,
      status,
      next,
      reason,
      revision,
      updatedAt,
      dueAt && Math.ceil(dueAt),
      kindOf(sql, row),
      row.attempts,
      Number(row.recovered),
      row.repeats,
      row.settledAt,
      row.uncertainSince,
    ];
    const known = select.get(id);
    if (known) tally.add(action, known, -1);
    tally.add(action, row, 1);
    let seq = known?.seq;
    if (seq === undefined) {
      seq = insert.run(
        ...changing,
        id,
        action,
        provider,
        key,
        subjectHash,
        work,
        proposedBy,
        createdAt,
      ).lastInsertRowid;
      const second = Math.floor(createdAt / 1000);
      const run = runs.at(-1);
      if (run?.second === second) run.last = seq;
      else runs.push({ second, first: seq, last: seq });
    } else update.run(...changing, seq);
    for (const hash of row.contextHashes) addContext.run(hash, seq);
  }
  for (const run of runs) markSecond(sql, run);
  tally.write(sql);
}
