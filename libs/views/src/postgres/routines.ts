import { procedure } from '@outlive/postgres';
import { GRAINS } from '../view-store.js';

/** Whoever changes many rows takes it first. Claims never do. */
const TAKE_TURN = `PERFORM pg_advisory_xact_lock(${0x4f4c5656});`; // "OLVV"

export const KIND = 'outlive_views.kind(provider, action, proposed_by, status, next, reason)';

/** A crash may cost the last commits, but rows and checkpoint go together, and the journal has them all. */
const change = (signature: string, body: string, variables?: string): string =>
  procedure({ signature: `outlive_views.${signature}`, durable: false, variables, body });

/** Each row as it was is taken out of the counts, and as it is now put in. */
const COUNT = `
    INSERT INTO outlive_views.counts (grain, at, action, name, count)
    SELECT grain, at, action, name, sum(count) FROM (
      SELECT action, status, settled_at - settled_at % ${GRAINS.minute} AS minute, sum(sign) AS operations,
             sum(sign * attempts) AS attempts, sum(sign * recovered::integer) AS recoveries, sum(sign * repeats) AS repeats
      FROM (
        SELECT 1 AS sign, action, status, settled_at, attempts, recovered, repeats FROM given
        UNION ALL
        SELECT -1, action, (was).status, (extract(epoch FROM (was).settled_at) * 1000)::bigint,
               (was).attempts, (was).recovered, (was).repeats
        FROM given WHERE (was).seq IS NOT NULL
      ) AS signed GROUP BY 1, 2, 3
    ) AS sums, LATERAL (VALUES
      (0, 0, status, operations), (0, 0, 'attempts', attempts), (0, 0, 'recoveries', recoveries), (0, 0, 'repeats', repeats),
      ${Object.values(GRAINS)
        .map((grain) => `(${grain}, minute - minute % ${grain}, status, operations)`)
        .join()}
    ) AS change (grain, at, name, count)
    WHERE at IS NOT NULL GROUP BY 1, 2, 3, 4 HAVING sum(count) <> 0
    ON CONFLICT (grain, at, action, name) DO UPDATE SET count = counts.count + excluded.count`;

const WRITE_ROWS = `
  WITH given AS MATERIALIZED (
    SELECT *, (SELECT stored FROM outlive_views.operations AS stored WHERE id = sent.id) AS was
    FROM ROWS FROM (json_to_recordset(sent_rows) AS (
      id text, action text, provider text, key text, subject_hash text, work text, proposed_by text, provider_id text,
      status text, next text, reason text, revision integer, created_at bigint, updated_at bigint, due_at bigint,
      attempts integer, repeats integer, recovered boolean, settled_at bigint, uncertain_since bigint,
      contexts text[], "position" text)) WITH ORDINALITY AS sent
    WHERE position COLLATE "C" > reached
  ), numbered AS MATERIALIZED (
    SELECT *, coalesce(known, (SELECT coalesce(max(seq), 0) FROM outlive_views.operations)
                              + count(*) FILTER (WHERE known IS NULL) OVER (ORDER BY ordinality)) AS seq
    FROM (SELECT *, (was).seq AS known FROM given) AS matched
  ), counted AS (${COUNT}
  ), written AS (
    INSERT INTO outlive_views.operations (seq, id, action, provider, key, subject_hash, work, proposed_by, provider_id,
                                          status, next, reason, revision, created_at, updated_at,
                                          attempts, repeats, recovered, settled_at, uncertain_since)
    SELECT seq, id, action, provider, key, subject_hash, work, proposed_by, provider_id, status, next, reason, revision,
           to_timestamp(created_at / 1000.0), to_timestamp(updated_at / 1000.0),
           attempts, repeats, recovered, to_timestamp(settled_at / 1000.0), to_timestamp(uncertain_since / 1000.0)
    FROM numbered
    ON CONFLICT (seq) DO UPDATE SET (provider_id, status, next, reason, revision, updated_at,
                                     attempts, repeats, recovered, settled_at, uncertain_since) =
      (excluded.provider_id, excluded.status, excluded.next, excluded.reason, excluded.revision, excluded.updated_at,
       excluded.attempts, excluded.repeats, excluded.recovered, excluded.settled_at, excluded.uncertain_since)
  ), kinds AS (
    INSERT INTO outlive_views.kinds
    SELECT ${KIND}, * FROM (SELECT DISTINCT provider, action, proposed_by, status, next, reason FROM given) AS seen
    ON CONFLICT DO NOTHING
  ), contexts AS (
    INSERT INTO outlive_views.contexts SELECT ('x' || hash)::bit(64)::bigint, seq FROM numbered, unnest(contexts) AS hash
    ON CONFLICT DO NOTHING
  )
  SELECT array_agg(seq) FILTER (WHERE known IS NOT NULL AND due_at IS NULL),
         array_agg((seq, due_at, id, provider)::outlive_views.due) FILTER (WHERE due_at IS NOT NULL),
         (SELECT array_agg(run ORDER BY (run).first_seq) FROM (
            SELECT (floor(created_at / 1000.0), min(seq), max(seq))::outlive_views.seconds AS run
            FROM numbered WHERE known IS NULL GROUP BY floor(created_at / 1000.0)) AS grouped)
  INTO resting, waiting, spans FROM numbered;

  -- After the operations, as in defer, so that the two never wait for each other.
  DELETE FROM outlive_views.due WHERE seq = ANY (resting);
  INSERT INTO outlive_views.due SELECT * FROM unnest(waiting) ON CONFLICT (seq) DO UPDATE SET due_at = excluded.due_at;

  FOR span IN SELECT * FROM unnest(spans) LOOP
    INSERT INTO outlive_views.seconds VALUES (
      span.second,
      least(span.first_seq, (SELECT first_seq FROM outlive_views.seconds WHERE second > span.second ORDER BY second LIMIT 1)),
      greatest(span.last_seq, (SELECT last_seq FROM outlive_views.seconds WHERE second < span.second ORDER BY second DESC LIMIT 1)))
    ON CONFLICT DO NOTHING;
    UPDATE outlive_views.seconds SET last_seq = span.last_seq WHERE second >= span.second AND last_seq < span.last_seq;
  END LOOP;`;

const WRITE_WORK = `
  FOR step IN
    SELECT * FROM json_to_recordset(sent_work) AS (id text, status text, expires_at bigint, ended text, "position" text)
    WHERE position COLLATE "C" > reached
  LOOP
    UPDATE outlive_views.work SET status = step.status, expires_at = step.expires_at
    WHERE hashtextextended(id, 0) = hashtextextended(step.id, 0) AND id = step.id;
    IF NOT FOUND THEN
      INSERT INTO outlive_views.work (seq, id, status, expires_at)
      SELECT coalesce(max(seq), 0) + 1, step.id, step.status, step.expires_at FROM outlive_views.work;
    END IF;
    CONTINUE WHEN step.ended IS NULL;
    INSERT INTO outlive_views.run_endings VALUES (step.ended, 1)
    ON CONFLICT (ended) DO UPDATE SET runs = run_endings.runs + 1;
  END LOOP;`;

/** It is safe to repeat, so it skips nothing that is already applied. */
const FORGET_ERASED = `
  IF sent_erasable IS NOT NULL THEN
    INSERT INTO outlive_views.erasable
    SELECT sent."dataKey", (SELECT seq FROM outlive_views.operations WHERE id = sent.id), ('x' || hash)::bit(64)::bigint
    FROM json_to_recordset(sent_erasable) AS sent(id text, "dataKey" text, "contextHashes" text[]),
         unnest(sent."contextHashes" || '0'::text) AS hash
    ON CONFLICT DO NOTHING;
  END IF;
  IF cardinality(erased_keys) > 0 THEN
    FOR step IN DELETE FROM outlive_views.erasable WHERE data_key = ANY (erased_keys) RETURNING seq, hash LOOP
      DELETE FROM outlive_views.contexts WHERE hash = step.hash AND seq = step.seq;
      UPDATE outlive_views.operations SET subject_hash = NULL WHERE seq = step.seq AND subject_hash IS NOT NULL;
    END LOOP;
  END IF;`;

const APPLY = change(
  `apply(after text, new_position text, new_event_id text, new_previous text, sent_rows json, sent_work json,
         sent_erasable json, erased_keys text[], INOUT fits boolean DEFAULT NULL)`,
  `${TAKE_TURN}
   reached := coalesce((SELECT position FROM outlive_views.checkpoint), '');
   fits := reached >= coalesce(after, '');
   EXIT work WHEN NOT fits OR reached >= new_position;
   ${WRITE_ROWS}
   ${WRITE_WORK}
   ${FORGET_ERASED}
   INSERT INTO outlive_views.checkpoint VALUES (true, new_position, new_event_id, new_previous)
   ON CONFLICT (single) DO UPDATE SET (position, event_id, previous) = (new_position, new_event_id, new_previous);`,
  `reached text COLLATE "C";
   resting bigint[];
   waiting outlive_views.due[];
   spans outlive_views.seconds[];
   span outlive_views.seconds;
   step record;`,
);

const CLEAR = change(
  'clear()',
  `${TAKE_TURN}
   EXECUTE (SELECT 'TRUNCATE ' || string_agg(format('%I.%I', schemaname, tablename), ', ' ORDER BY tablename <> 'operations')
            FROM pg_tables WHERE schemaname = 'outlive_views' AND tablename <> 'migrations');`,
);

const CLAIM = change(
  'claim(of_provider text, now bigint, most integer, hide_until bigint, INOUT ids text[] DEFAULT NULL)',
  `SELECT coalesce(array_agg(id), '{}'), array_agg(seq) INTO ids, taken FROM (
     SELECT id, seq FROM outlive_views.due WHERE provider = of_provider AND due_at <= now
     ORDER BY due_at, seq LIMIT most FOR UPDATE SKIP LOCKED) AS longest;
   UPDATE outlive_views.due SET due_at = hide_until WHERE seq = ANY (taken);`,
  'taken bigint[];',
);

/** The lock on the operation keeps a batch with a later event from being overwritten. */
const DEFER = change(
  'defer(operation text, seen integer, until bigint)',
  `SELECT seq, until, id, provider INTO entry FROM outlive_views.operations
   WHERE id = operation AND revision <= seen FOR SHARE;
   EXIT work WHEN NOT FOUND;
   IF until IS NULL THEN
     DELETE FROM outlive_views.due WHERE seq = entry.seq;
   ELSE
     INSERT INTO outlive_views.due SELECT entry.* ON CONFLICT (seq) DO UPDATE SET due_at = until;
   END IF;`,
  'entry outlive_views.due;',
);

const WAKE = change(
  'wake(of_provider text, now bigint)',
  `${TAKE_TURN}
   INSERT INTO outlive_views.due
   SELECT seq, now, id, provider FROM outlive_views.operations WHERE ${KIND} = ANY (ARRAY(
     SELECT kind FROM outlive_views.kinds WHERE status = 'authorized' AND provider = coalesce(of_provider, provider)))
   ON CONFLICT (seq) DO UPDATE SET due_at = now WHERE due.due_at > now;`,
);

export const ROUTINES = [APPLY, CLEAR, CLAIM, DEFER, WAKE].join('');
