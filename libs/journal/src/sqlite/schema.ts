import type { Schema } from '@outlive/sqlite';

const appendOnly = (table: string): string =>
  ['UPDATE', 'DELETE']
    .map(
      (verb) => `CREATE TRIGGER ${table}_no_${verb.toLowerCase()} BEFORE ${verb} ON ${table}
                 BEGIN SELECT RAISE(ABORT, 'The journal is append-only.'); END;`,
    )
    .join('\n');

/**
 * Released steps never change; a new version adds one.
 *
 * Stream names are random, so each is indexed once and given a rising number. Everything else is then written at the
 * end of its tree, and a commit costs the same however large the file is.
 */
const MIGRATIONS = [
  `CREATE TABLE streams (
     id INTEGER PRIMARY KEY,
     name TEXT NOT NULL UNIQUE
   ) STRICT;
   CREATE TABLE events (
     position INTEGER PRIMARY KEY,
     stream INTEGER NOT NULL,
     revision INTEGER NOT NULL,
     id BLOB NOT NULL,
     type TEXT NOT NULL,
     version INTEGER NOT NULL,
     at INTEGER NOT NULL,
     actor TEXT NOT NULL,
     hash BLOB NOT NULL,
     previous_hash BLOB,
     payload_hash BLOB,
     salt BLOB,
     data TEXT NOT NULL,
     payload TEXT,
     UNIQUE (stream, revision)
   ) STRICT;
   ${appendOnly('streams')}
   ${appendOnly('events')}`,
];

export const SCHEMA: Schema = {
  name: 'journal',
  applicationId: 0x4f4c564a, // "OLVJ"
  version: MIGRATIONS.length,
  migrate: (database, from) => MIGRATIONS.slice(from).forEach((step) => database.exec(step)),
  remedy: 'Check the path, or restore a backup.',
};
