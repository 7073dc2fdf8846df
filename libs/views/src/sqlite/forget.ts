import type { Batch } from '../view-store.js';
import type { Prepare } from './statements.js';

/** Inside the caller's transaction, after the rows. It is safe to repeat, so it skips nothing that is already applied. */
export function forgetErased(sql: Prepare, { rows, erasedKeys = [] }: Batch): void {
  for (const { id, dataKey, contextHashes } of rows) {
    if (dataKey === undefined) continue;
    for (const hash of ['', ...contextHashes]) {
      sql('INSERT OR IGNORE INTO erasable SELECT ?, seq, unhex(?) FROM operations WHERE id = ?').run(dataKey, hash, id);
    }
  }
  for (const key of erasedKeys) {
    sql('DELETE FROM contexts WHERE (hash, seq) IN (SELECT hash, seq FROM erasable WHERE data_key = ?)').run(key);
    sql('UPDATE operations SET subject_hash = NULL WHERE seq IN (SELECT seq FROM erasable WHERE data_key = ?)').run(
      key,
    );
    sql('DELETE FROM erasable WHERE data_key = ?').run(key);
  }
}
