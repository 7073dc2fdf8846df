import { Database, openDatabase, procedure, type Schema } from '@outlive/postgres';
import type { DataKey, KeyStore } from './key-store.js';

/** A schema of its own, so that neither a rebuild of the views nor a publication of theirs reaches it. */
const SCHEMA: Schema = {
  role: 'keys',
  name: 'outlive_keys',
  migrations: [
    `CREATE TABLE outlive_keys.data_keys (id text COLLATE "C" PRIMARY KEY, subject text, secret text);
     CREATE INDEX data_keys_by_subject ON outlive_keys.data_keys (subject);`,
  ],
  routines:
    procedure({
      signature: 'outlive_keys.add(keys json)',
      durable: true,
      body: `INSERT INTO outlive_keys.data_keys
             SELECT * FROM json_populate_recordset(NULL::outlive_keys.data_keys, keys) ON CONFLICT DO NOTHING;`,
    }) +
    procedure({
      signature: 'outlive_keys.destroy(ids text[])',
      durable: true,
      body: 'UPDATE outlive_keys.data_keys SET subject = NULL, secret = NULL WHERE id = ANY (ids);',
    }),
  connections: 4,
};

const LIVE = 'SELECT id, subject, secret FROM outlive_keys.data_keys WHERE secret IS NOT NULL';

export function openPostgresKeys(url: string): KeyStore {
  const database = new Database(url, SCHEMA.connections);
  let [isThere, isUpToDate] = [false, false];
  // Only the first key creates the schema, so a role that may only read can still export.
  const exists = async (): Promise<boolean> =>
    (isThere ||= (await database.query("SELECT WHERE to_regclass('outlive_keys.data_keys') IS NOT NULL")).length > 0);
  const select = async (condition: string, ...values: unknown[]): Promise<DataKey[]> =>
    (await exists()) ? database.query<DataKey>(`${LIVE} AND ${condition}`, values) : [];
  return {
    async add(keys) {
      if (keys.length === 0) return;
      if (!isUpToDate) await (await openDatabase(url, SCHEMA)).close();
      isUpToDate = true;
      await database.query('CALL outlive_keys.add($1)', [JSON.stringify(keys)]);
    },
    secretOf: async (id) => (await select('id = $1', id))[0]?.secret ?? null,
    ofSubject: (subject) => select('subject = $1 ORDER BY id', subject),
    list: (after, limit) => select('id > $1 ORDER BY id LIMIT $2', after, limit),
    async destroy(ids) {
      if (ids.length > 0 && (await exists())) await database.query('CALL outlive_keys.destroy($1)', [ids]);
    },
    close: () => database.close(),
  };
}
