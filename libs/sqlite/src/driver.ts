import { createRequire } from 'node:module';
import { SetupError } from '@outlive/domain';

export type Value = string | number | null;

export interface Statement<Row = unknown> {
  run(...values: Value[]): { changes: number; lastInsertRowid: number };
  get(...values: Value[]): Row | undefined;
  all(...values: Value[]): Row[];
  iterate(...values: Value[]): Iterable<Row>;
}

/** What `node:sqlite` and better-sqlite3 have in common. */
export interface Database {
  exec(sql: string): void;
  prepare<Row = unknown>(sql: string): Statement<Row>;
  close(): void;
}

type Driver = (file: string, readOnly: boolean) => Database;
type DatabaseClass = new (file: string, options: object) => Database;

/** Earlier releases can corrupt a write-ahead log that two connections write and checkpoint at once. */
const OLDEST_SAFE = '3.51.3';

function builtIn(): Driver | null {
  const version = process.versions.sqlite;
  if (!version || version.localeCompare(OLDEST_SAFE, 'en', { numeric: true }) < 0) return null;
  // Node 22 warns that the module is experimental, which is nothing that a user could act on.
  const emitWarning: unknown = Reflect.get(process, 'emitWarning');
  process.emitWarning = () => {};
  try {
    const sqlite = process.getBuiltinModule('node:sqlite') as { DatabaseSync: DatabaseClass } | undefined;
    return sqlite ? (file, readOnly) => new sqlite.DatabaseSync(file, { readOnly }) : null;
  } finally {
    Reflect.set(process, 'emitWarning', emitWarning);
  }
}

function addOn(): Driver {
  try {
    const BetterSqlite = createRequire(import.meta.url)('better-sqlite3') as DatabaseClass;
    // The native part is only loaded by the first connection.
    new BetterSqlite(':memory:', {}).close();
    return (file, readonly) => new BetterSqlite(file, { readonly });
  } catch (error) {
    throw new SetupError(
      `Node ${process.versions.node} does not bring SQLite ${OLDEST_SAFE} or later, and better-sqlite3 did not load ` +
        `(${(error as Error).message.split('\n')[0]}). Use the latest Node 22 or 24, or install a C++ compiler ` +
        `and run "npm install" again.`,
    );
  }
}

let driver: Driver | undefined;

export const connect: Driver = (file, readOnly) => (driver ??= builtIn() ?? addOn())(file, readOnly);
