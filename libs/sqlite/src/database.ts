import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { SetupError } from '@outlive/domain';
import { connect, type Database } from './driver.js';
import { explain, isBusy } from './errors.js';

export interface Schema {
  /** What messages call the file. */
  name: string;
  /** Marks the file's header, so that nobody else's database is ever written to. */
  applicationId: number;
  version: number;
  /** Brings the file from version `from` (0: empty) to `version`, inside a transaction. */
  migrate(database: Database, from: number): void;
  /** Whether the content can be made again, so that `migrate` may also start over from a newer version. */
  disposable?: boolean;
  /** What to do about a file that cannot be read. */
  remedy: string;
}

const LOCK_TIMEOUT = 5000;

const pause = (): unknown => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);

export function fileOf(url: string): string {
  const path = url.replace(/^sqlite:(\/\/)?/i, '');
  if (path === '' || path === ':memory:') throw new SetupError(`"${url}" names no file. Write sqlite:PATH.`);
  return resolve(path);
}

/** Takes the write lock first, so that what `work` reads still holds when it writes. */
export function transaction<Result>(database: Database, work: () => Result): Result {
  database.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    try {
      database.exec('ROLLBACK');
    } catch {
      // After some errors, SQLite has rolled back by itself.
    }
    throw error;
  }
}

function versionOf(database: Database, file: string, schema: Schema): number {
  const { owner, version, objects } = database
    .prepare<{ owner: number; version: number; objects: number }>(
      `SELECT application_id AS owner, user_version AS version, (SELECT count(*) FROM sqlite_schema) AS objects
       FROM pragma_application_id, pragma_user_version`,
    )
    .get()!;
  if (owner === 0 && version === 0 && objects === 0) return 0;
  if (owner !== schema.applicationId) {
    throw new SetupError(`${file} is a SQLite database, but not Outlive's ${schema.name}. Name another file.`);
  }
  if (version > schema.version && !schema.disposable) {
    throw new SetupError(
      `The ${schema.name} ${file} was written by a newer release: its schema is version ${version}, ` +
        `and this release reads up to ${schema.version}. Upgrade Outlive.`,
    );
  }
  return version;
}

/** Of two processes that make this switch together, SQLite turns one away without waiting. */
function useWriteAheadLog(database: Database): void {
  const deadline = performance.now() + LOCK_TIMEOUT;
  for (;;) {
    try {
      database.exec('PRAGMA journal_mode = WAL');
      return;
    } catch (error) {
      if (!isBusy(error) || performance.now() > deadline) throw error;
      pause();
    }
  }
}

/** False when other processes keep it from ending. SQLite does not wait for one that is checkpointing too. */
export function emptyLog(database: Database): boolean {
  const deadline = performance.now() + LOCK_TIMEOUT;
  while (database.prepare<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)').get()?.busy) {
    if (performance.now() > deadline) return false;
    pause();
  }
  return true;
}

function bringUpToDate(database: Database, file: string, schema: Schema): void {
  const found = versionOf(database, file, schema);
  useWriteAheadLog(database);
  if (found === schema.version) return;
  transaction(database, () => {
    const from = versionOf(database, file, schema);
    if (from === schema.version) return;
    schema.migrate(database, from);
    database.exec(`PRAGMA application_id = ${schema.applicationId}; PRAGMA user_version = ${schema.version}`);
  });
}

/** Creates the folder, the file and the schema as needed, unless `readOnly`. Every failure is a `SetupError`. */
export function openDatabase(file: string, schema: Schema, readOnly = false): Database {
  const missing = () => new SetupError(`There is no ${schema.name} at ${file} yet. "outlive serve" creates it.`);
  let database: Database | undefined;
  try {
    if (!readOnly) {
      mkdirSync(dirname(file), { recursive: true });
      // SQLite would quietly open a protected file for reading, and fail at the first write.
      accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
    } else if (!existsSync(file)) throw missing();
    database = connect(file, readOnly);
    database.exec(`PRAGMA busy_timeout = ${LOCK_TIMEOUT}`);
    if (!readOnly) bringUpToDate(database, file, schema);
    else if (versionOf(database, file, schema) === 0) throw missing();
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof SetupError) throw error;
    const cause = explain(error);
    const remedy = cause.includes('corrupt') ? ` ${schema.remedy}` : '';
    throw new SetupError(`Cannot open the ${schema.name} ${file}: ${cause}.${remedy}`);
  }
}
