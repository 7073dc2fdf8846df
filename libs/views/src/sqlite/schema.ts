import type { Database, Schema } from '@outlive/sqlite';

/**
 * An index on random text would have each new row write a page of its own, anywhere in the file. Those on such columns are
 * therefore cut into slices of `seq`: writes stay within the last one, and a search looks once into each.
 */
export const SLICE_BITS = 14;

/**
 * `operations` is read by analysts too: its columns keep their names and meaning, except `kind` and `due_at`.
 *
 * `kinds` has each combination of the columns that take few values. One index on it then serves any filter on those,
 * however rare the combination. `seconds` turns a range of times into a range of `seq`, even if clocks disagreed:
 * `first_seq` is the first operation created in that second or later, and `last_seq` the last created in it or earlier.
 * `erasable` has each operation under a data key, and each of its context hashes, so that an erasure finds them.
 */
const TABLES = `
  CREATE TABLE checkpoint (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    position TEXT NOT NULL,
    event_id TEXT NOT NULL,
    previous TEXT
  ) STRICT;
  CREATE TABLE operations (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    action TEXT NOT NULL,
    provider TEXT NOT NULL,
    key TEXT NOT NULL,
    subject_hash TEXT,
    work TEXT,
    proposed_by TEXT NOT NULL,
    provider_id TEXT,
    status TEXT NOT NULL,
    next TEXT NOT NULL,
    reason TEXT,
    revision INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    recovered INTEGER NOT NULL,
    repeats INTEGER NOT NULL,
    settled_at INTEGER,
    uncertain_since INTEGER,
    due_at INTEGER,
    kind INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX operations_by_kind ON operations (kind);
  CREATE INDEX operations_by_key ON operations (seq >> ${SLICE_BITS}, key);
  CREATE INDEX operations_by_subject_hash ON operations (seq >> ${SLICE_BITS}, subject_hash) WHERE subject_hash IS NOT NULL;
  CREATE INDEX operations_by_work ON operations (work) WHERE work IS NOT NULL;
  CREATE INDEX operations_by_work_and_next ON operations (work, next) WHERE work IS NOT NULL;
  CREATE INDEX operations_by_provider_id ON operations (seq >> ${SLICE_BITS}, provider_id) WHERE provider_id IS NOT NULL;
  CREATE INDEX operations_due ON operations (provider, due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX operations_uncertain ON operations (action, status, uncertain_since) WHERE uncertain_since IS NOT NULL;
  CREATE TABLE counts (
    grain INTEGER NOT NULL,
    at INTEGER NOT NULL,
    action TEXT NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (grain, at, action, name)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE kinds (
    id INTEGER PRIMARY KEY,
    provider TEXT NOT NULL,
    action TEXT NOT NULL,
    proposed_by TEXT NOT NULL,
    status TEXT NOT NULL,
    next TEXT NOT NULL,
    reason TEXT
  ) STRICT;
  CREATE INDEX kinds_by_value ON kinds (provider, action, proposed_by, status, reason);
  CREATE TABLE work (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    expires_at INTEGER
  ) STRICT;
  CREATE INDEX work_by_status ON work (status);
  CREATE TABLE run_endings (
    ended TEXT PRIMARY KEY,
    runs INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE contexts (
    hash BLOB NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (hash, seq)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE erasable (
    data_key TEXT NOT NULL,
    seq INTEGER NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (data_key, seq, hash)
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE seconds (
    second INTEGER PRIMARY KEY,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL
  ) STRICT;`;

export const tableNames = (database: Database): string[] =>
  database
    .prepare<{ name: string }>(`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`)
    .all()
    .map(({ name }) => `"${name.replaceAll('"', '""')}"`);

export const SCHEMA: Schema = {
  name: 'views file',
  applicationId: 0x4f4c5656, // "OLVV"
  /** Raise it whenever the tables or the meaning of a row change: the views are then rebuilt. */
  version: 3,
  disposable: true,
  migrate(database) {
    for (const table of tableNames(database)) database.exec(`DROP TABLE ${table}`);
    database.exec(TABLES);
  },
  remedy: 'Check the path. If these are the views, delete the file: they are rebuilt from the journal.',
};
