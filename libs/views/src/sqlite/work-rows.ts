import type { Match, WorkFilter, WorkRow } from '../view-store.js';
import type { Prepare } from './statements.js';

/** Inside the caller's transaction. */
export function writeWork(sql: Prepare, rows: WorkRow[]): void {
  for (const { id, status, expiresAt, ended } of rows) {
    sql(
      `INSERT INTO work (id, status, expires_at) VALUES (?, ?, ?)
       ON CONFLICT (id) DO UPDATE SET status = excluded.status, expires_at = excluded.expires_at`,
    ).run(id, status, expiresAt && Math.ceil(expiresAt));
    if (ended)
      sql('INSERT INTO run_endings VALUES (?, 1) ON CONFLICT (ended) DO UPDATE SET runs = runs + 1').run(ended);
  }
}

const IS_READY = `status = 'open' AND coalesce(expires_at, 0) <= ?
  AND NOT EXISTS (SELECT 1 FROM operations INDEXED BY operations_by_work_and_next
                  WHERE operations.work = work.id AND next IN ('wait', 'await_person'))`;

export function findWork(sql: Prepare, { status, readyAt }: WorkFilter, before: number | null, limit: number): Match[] {
  const given = Object.entries({
    'seq < ?': before ?? Number.MAX_SAFE_INTEGER,
    'status = ?': status,
    [IS_READY]: readyAt,
  }).flatMap(([text, value]) => (value === undefined ? [] : [{ text, value }]));
  return sql<Match>(
    `SELECT id, seq FROM work WHERE ${given.map(({ text }) => text).join(' AND ')} ORDER BY seq DESC LIMIT ? + 0`,
  ).all(...given.map(({ value }) => value), limit);
}
