import { PLAIN_PLANS, procedure, type Schema } from '@outlive/postgres';

const APPEND_LOCK = 0x4f4c564a; // "OLVJ"
const FEED_EVENTS = 512;
const FEED_BYTES = 2 ** 21;

const appendOnly = (table: string): string => `
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON outlive_journal.${table}
    FOR EACH STATEMENT EXECUTE FUNCTION outlive_journal.refuse_change();
  ALTER TABLE outlive_journal.${table} ENABLE ALWAYS TRIGGER append_only;`;

/**
 * Stream names are random, so each is indexed once, and numbered by the position of its first event. Everything else is
 * then written at the end of its index. Positions are plain numbers, which owe nothing to the server that gave them.
 */
const MIGRATIONS = [
  `CREATE TABLE outlive_journal.streams (
     id bigint PRIMARY KEY,
     name text COLLATE "C" NOT NULL,
     -- Unique, in a third of the room.
     EXCLUDE USING hash (name WITH =)
   );
   CREATE TABLE outlive_journal.events (
     position bigint PRIMARY KEY,
     stream bigint NOT NULL,
     at bigint NOT NULL,
     revision integer NOT NULL,
     version integer NOT NULL,
     id uuid NOT NULL,
     type text NOT NULL,
     actor text NOT NULL,
     hash bytea NOT NULL,
     previous_hash bytea,
     payload_hash bytea,
     salt bytea,
     data text NOT NULL,
     payload text,
     UNIQUE (stream, revision)
   );
   CREATE FUNCTION outlive_journal.refuse_change() RETURNS trigger LANGUAGE plpgsql AS
     $$ BEGIN RAISE 'The journal is append-only.'; END $$;
   ${appendOnly('streams')}
   ${appendOnly('events')}`,
];

/**
 * Appends take turns under one lock, which is released only once the commit is visible. So positions are dense and in
 * the order of the commits, and a rollback leaves no gap.
 *
 * The arrays come in four families, and each points into the one before: streams, lists (by their last write), writes,
 * and events. Everything is decided first, and then written by two statements.
 */
const APPEND = procedure({
  signature: `outlive_journal.append(
    names text[], list_ends integer[],
    write_streams integer[], expected bigint[], sizes integer[],
    event_writes integer[], revisions bigint[], ids uuid[], types text[], versions integer[], times bigint[],
    actors text[], hashes text[], previous_hashes text[], payload_hashes text[], salts text[],
    datas text[], payloads text[],
    INOUT conflicts integer[] DEFAULT '{}', INOUT written integer DEFAULT 0, INOUT head bigint DEFAULT 0,
    INOUT follows uuid DEFAULT NULL)`,
  durable: true,
  variables: `
    stream_ids bigint[];
    ends bigint[];
    starts bigint[] := array_fill(0, ARRAY[cardinality(sizes)]);
    head_before bigint;
    first_write integer := 1;
    fits boolean;
    repeated boolean := false;
    s integer;`,
  body: `
    PERFORM pg_advisory_xact_lock(${APPEND_LOCK});
    SELECT (SELECT greatest(max(position), 0) FROM outlive_journal.events),
           (SELECT id FROM outlive_journal.events ORDER BY position DESC LIMIT 1),
           array_agg(coalesce(known.id, 0) ORDER BY n), array_agg(coalesce(known.revision, -1) ORDER BY n)
    INTO head_before, follows, stream_ids, ends
    FROM unnest(names) WITH ORDINALITY AS given (name, n) LEFT JOIN LATERAL (
      SELECT id, (SELECT max(revision) FROM outlive_journal.events WHERE stream = streams.id) AS revision
      FROM outlive_journal.streams WHERE name = given.name LIMIT 1) AS known ON true;
    head := head_before;

    FOR list IN 1 .. cardinality(list_ends) LOOP
      fits := true;
      FOR w IN first_write .. list_ends[list] LOOP
        s := write_streams[w];
        IF ends[s] = expected[w] THEN
          starts[w] := head + 1;
          IF ends[s] = -1 THEN stream_ids[s] := head + 1; END IF;
          ends[s] := ends[s] + sizes[w];
          head := head + sizes[w];
        ELSE
          -- Did an earlier try put these very events there?
          fits := sizes[w] = (
            SELECT count(*) FROM outlive_journal.events
            WHERE stream = stream_ids[s] AND revision BETWEEN expected[w] + 1 AND expected[w] + sizes[w]
              AND id = ids[array_position(event_writes, w) + revision - expected[w] - 1]);
          EXIT WHEN NOT fits;
          repeated := true;
        END IF;
      END LOOP;
      IF NOT fits THEN
        conflicts := conflicts || list;
        FOR w IN REVERSE list_ends[list] .. first_write LOOP
          CONTINUE WHEN starts[w] = 0;
          starts[w] := 0;
          ends[write_streams[w]] := expected[w];
          head := head - sizes[w];
        END LOOP;
      END IF;
      first_write := list_ends[list] + 1;
    END LOOP;

    written := head - head_before;
    IF repeated AND written = 0 THEN
      -- The earlier try may not have reached the standbys, and only a commit that has written to the WAL waits for them.
      PERFORM pg_logical_emit_message(true, 'outlive', 'repeat'::text);
    END IF;
    EXIT work WHEN written = 0;
    INSERT INTO outlive_journal.streams (id, name)
    SELECT id, name FROM unnest(stream_ids, names, ends) AS given (id, name, revision)
    WHERE id > head_before AND revision >= 0;
    INSERT INTO outlive_journal.events
      (position, stream, revision, id, type, version, at, actor, hash, previous_hash, payload_hash, salt, data, payload)
    SELECT starts[w] + revision - expected[w] - 1, stream_ids[write_streams[w]], revision, id, type, version, at, actor,
           decode(hash, 'hex'), decode(previous_hash, 'hex'), decode(payload_hash, 'hex'), decode(salt, 'hex'),
           data, payload
    FROM unnest(event_writes, revisions, ids, types, versions, times, actors,
                hashes, previous_hashes, payload_hashes, salts, datas, payloads)
      AS given (w, revision, id, type, version, at, actor, hash, previous_hash, payload_hash, salt, data, payload)
    WHERE starts[w] > 0;`,
});

/** A function, so that its plan is kept without a prepared statement, which a pooler would lose. */
const reading = (signature: string, key: string, query: string, check = ''): string => `
  CREATE OR REPLACE FUNCTION outlive_journal.${signature}
  RETURNS TABLE (${key}, revision integer, id uuid, type text, version integer, at bigint, actor text,
                 data text, payload text, salt text, payload_hash text, previous_hash text, hash text)
  LANGUAGE plpgsql STABLE
  ${Object.entries(PLAIN_PLANS)
    .map(([name, value]) => `SET ${name} = ${value}`)
    .join(' ')} AS $$
  #variable_conflict use_column
  BEGIN
    IF pg_is_in_recovery() THEN RAISE 'it is a standby, which may lack the latest events'; END IF;
    ${check}
    RETURN QUERY ${query};
  END $$;`;

const EVENT = `revision, id, type, version, at, actor, data, payload,
  encode(salt, 'hex'), encode(payload_hash, 'hex'), encode(previous_hash, 'hex'), encode(hash, 'hex')`;

/** The feed begins above 0, so a row below was never verified. The sum keeps the planner off that index. */
const IS_IN_FEED = 'position + 0 > 0';

/** Revisions are dense, so each read is a range of them. */
const READ_STREAMS = reading(
  'read_streams(names text[], froms bigint[], limits bigint[], backwards boolean[])',
  'n integer',
  `SELECT n::integer, ${EVENT}
   FROM unnest(names, froms, limits, backwards) WITH ORDINALITY AS asked (name, start, most, back, n),
     LATERAL (
       SELECT id AS number, CASE WHEN back
         THEN least(start, (
           SELECT max(revision) FROM outlive_journal.events WHERE stream = streams.id AND ${IS_IN_FEED})) - most + 1
         ELSE start END AS low
       FROM outlive_journal.streams WHERE name = asked.name LIMIT 1) AS known,
     LATERAL (
       SELECT * FROM outlive_journal.events
       WHERE stream = number AND revision BETWEEN low AND low + most - 1 AND ${IS_IN_FEED}
       ORDER BY revision OFFSET 0) AS found`,
);

/** `seen` is the id of the event at `after`, if the follower knows it: a pooler can change servers without an error. */
const READ_FEED = reading(
  'read_feed(after bigint, seen uuid)',
  '"position" bigint, stream text',
  `SELECT position, (SELECT name FROM outlive_journal.streams WHERE streams.id = page.stream), ${EVENT}
   FROM (
     SELECT *, sum(octet_length(data) + coalesce(octet_length(payload), 0))
               OVER (ORDER BY position ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
     FROM (
       SELECT * FROM outlive_journal.events WHERE position > after ORDER BY position LIMIT ${FEED_EVENTS}) AS next
   ) AS page
   WHERE coalesce(bytes_before, 0) < ${FEED_BYTES} ORDER BY position`,
  `IF after > (SELECT greatest(max(position), 0) FROM outlive_journal.events)
      OR seen IS NOT NULL AND seen IS DISTINCT FROM (SELECT id FROM outlive_journal.events WHERE position = after) THEN
     RAISE 'it lacks an event that it had, so it may be an older copy';
   END IF;`,
);

export const SCHEMA: Schema = {
  role: 'journal',
  name: 'outlive_journal',
  migrations: MIGRATIONS,
  routines: APPEND + READ_STREAMS + READ_FEED,
  connections: 6,
};
