import type { Value } from '@outlive/sqlite';
import type { Match, RowFilter } from '../view-store.js';
import { SLICE_BITS } from './schema.js';
import type { Prepare } from './statements.js';

interface Clause {
  text: string;
  values: Value[];
}

/** A condition with an index of its own, which can therefore lead the search. */
interface Condition {
  /** Its index, as `found`. */
  source: string;
  leading: string;
  /** The same condition on a row `o` that another has found. */
  checking: string;
  values: Value[];
  isSliced?: true;
}

/** How far each index is counted when choosing the one with the fewest entries. */
const PROBE_LIMIT = 1000;

const OPEN = ['wait', 'await_person'];

const all = (clauses: Clause[]): Clause => ({
  text: clauses.map(({ text }) => text).join(' AND '),
  values: clauses.flatMap(({ values }) => values),
});

const given = (tests: Record<string, Value | undefined>): Clause[] =>
  Object.entries(tests).flatMap(([text, value]) => (value === undefined ? [] : [{ text, values: [value] }]));

const onColumn = (column: string, { text, values }: Clause): Condition => ({
  source: `operations AS found INDEXED BY operations_by_${column}`,
  leading: `found.${column} ${text}`,
  checking: `o.${column} ${text}`,
  values,
});

const SLICE = `found.seq >> ${SLICE_BITS}`;
const SLICES = `WITH RECURSIVE slices (slice) AS (
  SELECT max(seq) >> ${SLICE_BITS} FROM operations UNION ALL SELECT slice - 1 FROM slices WHERE slice > 0)
  SELECT slice FROM slices`;

function onSliced(column: string, value: string): Condition {
  const condition = onColumn(column, { text: '= ?', values: [value] });
  return { ...condition, leading: `${SLICE} IN (${SLICES}) AND ${condition.leading}`, isSliced: true };
}

function conditionsOf(filter: RowFilter): Condition[] {
  const sliced = { key: filter.key, provider_id: filter.providerId, subject_hash: filter.subjectHash };
  const conditions = Object.entries(sliced).flatMap(([column, value]) =>
    value === undefined ? [] : [onSliced(column, value)],
  );
  if (filter.work !== undefined) conditions.push(onColumn('work', { text: '= ?', values: [filter.work] }));
  const nexts = filter.next === undefined ? filter.isOpen && OPEN : [filter.next];
  if (filter.work !== undefined && nexts) {
    const among = `IN (${nexts.map(() => '?').join()})`;
    conditions.unshift({
      source: 'operations AS found INDEXED BY operations_by_work_and_next',
      leading: `found.work = ? AND found.next ${among}`,
      checking: `o.work = ? AND o.next ${among}`,
      values: [filter.work, ...nexts],
    });
  }
  for (const hash of filter.contextHashes ?? []) {
    conditions.push({
      source: 'contexts AS found',
      leading: 'found.hash = unhex(?)',
      checking: 'EXISTS (SELECT 1 FROM contexts WHERE hash = unhex(?) AND seq = o.seq)',
      values: [hash],
    });
  }
  const kind = all(
    given({
      'action IN (SELECT value FROM json_each(?))': filter.actions && JSON.stringify(filter.actions),
      'provider = ?': filter.provider,
      'proposed_by = ?': filter.proposedBy,
      'status = ?': filter.status,
      'next = ?': filter.next,
      'next IN (SELECT value FROM json_each(?))': filter.isOpen && JSON.stringify(OPEN),
      'reason = ?': filter.reason,
    }),
  );
  if (kind.text) conditions.push(onColumn('kind', { ...kind, text: `IN (SELECT id FROM kinds WHERE ${kind.text})` }));
  return conditions;
}

/** The first and last `seq` that can match. */
function rangeOf(sql: Prepare, { from, to, oldestFirst }: RowFilter, past: number | null): [number, number] {
  const seqAt = (text: string, time: number) => sql<{ seq: number }>(text).get(Math.floor(time / 1000))?.seq;
  let [first, last] = [1, Number.MAX_SAFE_INTEGER - 1];
  if (past !== null) [first, last] = oldestFirst ? [past + 1, last] : [first, past - 1];
  if (from !== undefined) {
    const start = seqAt('SELECT first_seq AS seq FROM seconds WHERE second >= ? ORDER BY second LIMIT 1', from);
    first = Math.max(first, start ?? last + 1);
  }
  if (to !== undefined) {
    const end = seqAt('SELECT last_seq AS seq FROM seconds WHERE second <= ? ORDER BY second DESC LIMIT 1', to);
    last = Math.min(last, end ?? 0);
  }
  return [first, last];
}

/** SQLite's planner cannot know that one subject has a million operations and the next has one, so this counts. */
function narrowest(sql: Prepare, conditions: Condition[], range: [number, number]): Condition | undefined {
  if (conditions.length < 2) return conditions[0];
  const sizes = conditions.map(
    ({ source, leading, values }) =>
      sql<{ size: number }>(
        `SELECT count(*) AS size
         FROM (SELECT 1 FROM ${source} WHERE ${leading} AND found.seq BETWEEN ? AND ? LIMIT ${PROBE_LIMIT})`,
      ).get(...values, ...range)!.size,
  );
  return conditions[sizes.indexOf(Math.min(...sizes))];
}

export function findRows(sql: Prepare, filter: RowFilter, past: number | null, limit: number): Match[] {
  const range = rangeOf(sql, filter, past);
  const direction = filter.oldestFirst ? 'ASC' : 'DESC';
  const conditions = conditionsOf(filter);
  const leader = narrowest(sql, conditions, range);
  // A subquery, not a join: SQLite then leaves each kind as soon as its rows are too old to make the page.
  const checks = all([
    { text: 'o.seq = found.seq', values: [] },
    ...conditions.filter((each) => each !== leader).map(({ checking, values }) => ({ text: checking, values })),
    ...given({ 'o.created_at >= ?': filter.from, 'o.created_at <= ?': filter.to }),
  ]);
  return sql<Match>(
    `SELECT id, seq FROM operations WHERE seq IN (
       SELECT found.seq FROM ${leader?.source ?? 'operations AS found'}
       WHERE ${leader?.leading ?? 'true'} AND found.seq BETWEEN ? AND ?
         AND (SELECT true FROM operations AS o WHERE ${checks.text})
       ORDER BY ${leader?.isSliced ? `${SLICE} ${direction},` : ''} found.seq ${direction} LIMIT ? + 0)
     ORDER BY seq ${direction}`,
  ).all(...(leader?.values ?? []), ...range, ...checks.values, limit);
}
