import type { Schema } from '@outlive/postgres';
import { ROUTINES } from './routines.js';

/**
 * `operations` is read by analysts too, and carried by logical replication: its columns keep their names and meaning,
 * it is never dropped, and it changes only with an event. When to look at an operation again is in `due`.
 *
 * `kinds` has each combination of the columns that take few values. One index on it then serves any filter on those,
 * however rare the combination. `seconds` turns a range of times into a range of `seq`, even if clocks disagreed:
 * `first_seq` is the first operation created in that second or later, and `last_seq` the last created in it or earlier.
 * `erasable` has each operation under a data key, and each of its context hashes, so that an erasure finds them.
 *
 * Text that callers and providers choose is indexed by its hash: an index entry has a greatest size, and one row over
 * it would stop the views for good.
 */
const MIGRATIONS = [
  `CREATE FUNCTION outlive_views.kind(text, text, text, text, text, text) RETURNS bigint
     LANGUAGE sql IMMUTABLE PARALLEL SAFE
     RETURN hash_array_extended(ARRAY[$1, $2, $3, $4, $5, $6] COLLATE "C", 0);
   CREATE TABLE outlive_views.checkpoint (
     single boolean PRIMARY KEY DEFAULT true CHECK (single),
     position text COLLATE "C" NOT NULL,
     event_id text NOT NULL,
     previous text
   );
   CREATE TABLE outlive_views.operations (
     seq bigint PRIMARY KEY,
     created_at timestamptz NOT NULL,
     updated_at timestamptz NOT NULL,
     revision integer NOT NULL,
     id text COLLATE "C" NOT NULL UNIQUE,
     action text NOT NULL,
     provider text NOT NULL,
     key text NOT NULL,
     subject_hash text,
     work text,
     proposed_by text NOT NULL,
     provider_id text,
     status text NOT NULL,
     next text NOT NULL,
     reason text,
     attempts integer NOT NULL,
     repeats integer NOT NULL,
     recovered boolean NOT NULL,
     settled_at timestamptz,
     uncertain_since timestamptz
   ) WITH (autovacuum_analyze_scale_factor = 0.02, autovacuum_vacuum_scale_factor = 0.05);
   CREATE INDEX operations_by_kind
     ON outlive_views.operations (outlive_views.kind(provider, action, proposed_by, status, next, reason), seq);
   CREATE INDEX operations_by_key ON outlive_views.operations (hashtextextended(key, 0), seq);
   CREATE INDEX operations_by_subject_hash ON outlive_views.operations (hashtextextended(subject_hash, 0), seq)
     WHERE subject_hash IS NOT NULL;
   CREATE INDEX operations_by_provider_id ON outlive_views.operations (hashtextextended(provider_id, 0), seq)
     WHERE provider_id IS NOT NULL;
   CREATE INDEX operations_by_work ON outlive_views.operations (hashtextextended(work, 0), seq) WHERE work IS NOT NULL;
   CREATE INDEX operations_by_work_and_next ON outlive_views.operations (hashtextextended(work, 0), next, seq)
     WHERE work IS NOT NULL;
   CREATE INDEX operations_uncertain ON outlive_views.operations (action, status, uncertain_since, seq)
     WHERE uncertain_since IS NOT NULL;
   CREATE TABLE outlive_views.counts (
     grain bigint NOT NULL,
     at bigint NOT NULL,
     count bigint NOT NULL,
     action text NOT NULL,
     name text NOT NULL,
     PRIMARY KEY (grain, at, action, name)
   );
   CREATE TABLE outlive_views.kinds (
     kind bigint PRIMARY KEY,
     provider text NOT NULL,
     action text NOT NULL,
     proposed_by text NOT NULL,
     status text NOT NULL,
     next text NOT NULL,
     reason text
   );
   CREATE TABLE outlive_views.due (
     seq bigint PRIMARY KEY,
     due_at bigint NOT NULL,
     id text NOT NULL,
     provider text COLLATE "C" NOT NULL
   ) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000, vacuum_truncate = false);
   CREATE INDEX due_by_provider ON outlive_views.due (provider, due_at, seq);
   CREATE TABLE outlive_views.contexts (
     hash bigint NOT NULL,
     seq bigint NOT NULL,
     PRIMARY KEY (hash, seq)
   );
   CREATE TABLE outlive_views.erasable (
     data_key text NOT NULL,
     seq bigint NOT NULL,
     hash bigint NOT NULL,
     PRIMARY KEY (data_key, seq, hash)
   );
   CREATE TABLE outlive_views.seconds (
     second bigint PRIMARY KEY,
     first_seq bigint NOT NULL,
     last_seq bigint NOT NULL
   );
   CREATE TABLE outlive_views.work (
     seq bigint PRIMARY KEY,
     expires_at bigint,
     id text COLLATE "C" NOT NULL,
     status text NOT NULL
   );
   CREATE INDEX work_by_id ON outlive_views.work (hashtextextended(id, 0));
   CREATE INDEX work_by_status ON outlive_views.work (status, seq);
   CREATE TABLE outlive_views.run_endings (
     ended text PRIMARY KEY,
     runs bigint NOT NULL
   );`,
];

export const SCHEMA: Schema = {
  role: 'views',
  name: 'outlive_views',
  migrations: MIGRATIONS,
  routines: ROUTINES,
  connections: 4,
};
