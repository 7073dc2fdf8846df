/**
 * Routines keep their plans for a connection's life. One made while a table was still empty must not scan it whole,
 * and none is worth compiling.
 */
export const PLAIN_PLANS = { plan_cache_mode: 'force_generic_plan', enable_seqscan: 'off', jit: 'off' };

interface Procedure {
  /** The name, with the parameters. */
  signature: string;
  /** Whether the commit waits for the disk, and for synchronous standbys, whatever the server's default. */
  durable: boolean;
  variables?: string;
  /** Leave it early with `EXIT work`. */
  body: string;
}

/**
 * One transaction that commits before the server hears from its caller again, or says anything to it. A caller that
 * freezes at any byte therefore holds no lock; after a plain statement, the commit would wait for the closing message.
 * Every setting ends with the transaction, so a pooler may share the connection.
 */
export function procedure({ signature, durable, variables = '', body }: Procedure): string {
  // Only a warning tells that the wait for a standby was cancelled.
  const settings = Object.entries({ ...PLAIN_PLANS, lock_timeout: '5s', client_min_messages: 'warning' })
    .map(([name, value]) => `set_config('${name}', '${value}', true)`)
    .join(', ');
  const commit = durable
    ? `CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END`
    : `'off'`;
  return `
    CREATE OR REPLACE PROCEDURE ${signature} LANGUAGE plpgsql AS $procedure$
    #variable_conflict use_column
    DECLARE ${variables}
    BEGIN
      -- Under a stricter level, what is read after a lock would date from before it.
      IF current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
      END IF;
      PERFORM ${settings}, set_config('synchronous_commit', ${commit}, true);
      <<work>> BEGIN ${body}
      END;
      COMMIT;
    END $procedure$;`;
}
