import pg from 'pg';

const FOREIGN_KEY_VIOLATION = '23503';

// One statement is one transaction: the balance moves if, and only if, the operation's id is recorded.
const CREDIT = `
  WITH credit AS (
    INSERT INTO credits (operation_id, account, amount) VALUES ($1, $2, $3)
    ON CONFLICT (operation_id) DO NOTHING
    RETURNING id, account, amount
  )
  UPDATE accounts SET balance = balance + credit.amount FROM credit WHERE accounts.id = credit.account
  RETURNING credit.id`;

const FIND = 'SELECT id FROM credits WHERE operation_id = $1';

/** @type {import('outlive/module').Module<pg.Pool, { account: string, amount: number }>} */
export default {
  // An idle connection that breaks is replaced by the pool.
  open: ({ url }) => new pg.Pool({ connectionString: url, max: 10 }).on('error', () => {}),

  effects: {
    credit: {
      async send({ context: pool, params, operation, signal }) {
        let client;
        try {
          client = await pool.connect();
        } catch (error) {
          return { finding: 'retryable', detail: String(error) };
        }
        try {
          signal.throwIfAborted();
          const made = await client.query(CREDIT, [operation.id, params.account, params.amount]);
          const { rows } = made.rowCount ? made : await client.query(FIND, [operation.id]);
          return { finding: 'committed', id: rows[0].id, replayed: !made.rowCount };
        } catch (error) {
          if (error instanceof pg.DatabaseError && error.code === FOREIGN_KEY_VIOLATION) {
            return { finding: 'failed', detail: 'There is no such account.' };
          }
          // A connection can break after the commit, so any other error leaves the outcome unknown.
          throw error;
        } finally {
          client.release();
        }
      },

      async lookup({ context: pool, operation }) {
        const { rows } = await pool.query(FIND, [operation.id]);
        return rows.map(({ id }) => ({ finding: 'committed', id }));
      },
    },
  },
};
