import { fromText, toText, type Database } from '@outlive/postgres';
import type { Match, RowFilter, WorkFilter } from '../view-store.js';
import { KIND } from './routines.js';

const IS_OPEN = `next IN ('wait', 'await_person')`;

/** Gives each value its placeholder. */
class Values {
  readonly list: unknown[] = [];

  add(value: string | number | string[]): string {
    return `$${this.list.push(typeof value === 'string' ? toText(value) : value)}`;
  }

  /** A test for each column that is given. */
  tests(columns: Record<string, string | undefined>, test: (column: string, value: string) => string): string[] {
    return Object.entries(columns).flatMap(([name, value]) => (value === undefined ? [] : test(name, this.add(value))));
  }
}

const equal = (column: string, value: string): string => `${column} = ${value}`;

/** The planner would take a second equality as narrowing the first, and expect far too few rows. */
const equalByHash = (column: string, value: string): string =>
  `hashtextextended(${column}, 0) = hashtextextended(${value}, 0) AND ${column} IS NOT NULL
   AND nullif(${column} = ${value}, false) IS NOT NULL`;

const all = (tests: string[]): string => tests.join(' AND ') || 'true';

async function matches(database: Database, text: string, { list }: Values): Promise<Match[]> {
  const rows = await database.query<{ id: string; seq: string }>(text, list);
  return rows.map(({ id, seq }) => ({ id: fromText(id), seq: Number(seq) }));
}

function rangeOf(values: Values, { from, to, oldestFirst }: RowFilter, past: number | null): string[] {
  const tests = past === null ? [] : [`seq ${oldestFirst ? '>' : '<'} ${values.add(past)}`];
  const second = (time: number) => values.add(Math.floor(time / 1000));
  if (from !== undefined) {
    tests.push(
      `created_at >= to_timestamp(${values.add(from / 1000)})`,
      `seq >= (SELECT first_seq FROM outlive_views.seconds WHERE second >= ${second(from)} ORDER BY second LIMIT 1)`,
    );
  }
  if (to !== undefined) {
    tests.push(
      `created_at <= to_timestamp(${values.add(to / 1000)})`,
      `seq <= (SELECT last_seq FROM outlive_views.seconds WHERE second <= ${second(to)} ORDER BY second DESC LIMIT 1)`,
    );
  }
  return tests;
}

export function findRows(database: Database, filter: RowFilter, past: number | null, limit: number): Promise<Match[]> {
  const { actions, provider, proposedBy, status, next, reason, key, providerId, subjectHash, work } = filter;
  const values = new Values();
  const range = rangeOf(values, filter, past);
  const direction = filter.oldestFirst ? 'ASC' : 'DESC';
  const page = `seq ${direction} LIMIT ${values.add(limit)}`;
  const kind = values.tests({ provider, proposed_by: proposedBy, status, next, reason }, equal);
  if (filter.isOpen) kind.push(IS_OPEN);
  if (actions) kind.push(`action = ANY (${values.add(actions.map(toText))})`);
  const narrow = values.tests({ key, provider_id: providerId, subject_hash: subjectHash, work }, equalByHash);
  const labelled = (filter.contextHashes ?? []).map((hash) => {
    const number = BigInt.asIntN(64, BigInt(`0x${hash}`)).toString();
    return `SELECT seq FROM outlive_views.contexts WHERE hash = ${values.add(number)}`;
  });
  // The planner takes a common hash to be spread evenly, but an old version's operations all lie together.
  if (labelled.length === 1 && narrow.length === 0 && (status ?? next ?? reason ?? filter.isOpen) === undefined) {
    const places = all(range.filter((test) => test.startsWith('seq')));
    const led = `SELECT id, found.seq FROM (${labelled[0]} AND ${places}) AS found, LATERAL (
      SELECT id FROM outlive_views.operations WHERE ${all(['seq = found.seq', ...kind, ...range])} LIMIT 1) AS checked
      ORDER BY ${page}`;
    return matches(database, led, values);
  }
  narrow.push(...labelled.map((among) => `seq IN (${among})`));
  // Only the index of kinds has this order, so a rare kind is never looked for among all the operations.
  const text =
    narrow.length === 0 && kind.length > 0
      ? `SELECT id, seq FROM (SELECT kind FROM outlive_views.kinds WHERE ${all(kind)}) AS kinds, LATERAL (
           SELECT id, seq FROM outlive_views.operations WHERE ${all([`${KIND} BETWEEN kind AND kind`, ...range])}
           ORDER BY ${KIND} ${direction}, ${page}) AS found ORDER BY ${page}`
      : `SELECT id, seq FROM outlive_views.operations WHERE ${all([...narrow, ...kind, ...range])} ORDER BY ${page}`;
  return matches(database, text, values);
}

export function findWork(
  database: Database,
  filter: WorkFilter,
  before: number | null,
  limit: number,
): Promise<Match[]> {
  const values = new Values();
  const tests = values.tests({ status: filter.status }, equal);
  if (before !== null) tests.push(`seq < ${values.add(before)}`);
  if (filter.readyAt !== undefined) {
    tests.push(
      `status = 'open' AND (expires_at IS NULL OR expires_at <= ${values.add(Math.floor(filter.readyAt))})`,
      `NOT EXISTS (SELECT FROM outlive_views.operations
                   WHERE hashtextextended(work, 0) = hashtextextended(w.id, 0) AND work = w.id AND ${IS_OPEN} OFFSET 0)`,
    );
  }
  const text = `SELECT id, seq FROM outlive_views.work AS w WHERE ${all(tests)} ORDER BY seq DESC LIMIT ${values.add(limit)}`;
  return matches(database, text, values);
}
