import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { emptyLog, openDatabase, transaction, type Database, type Schema, type Statement } from '@outlive/sqlite';
import type { DataKey } from './key-store.js';

/**
 * A row is added at the end, and later overwritten with as many dashes. It is never deleted or resized, so SQLite never
 * moves it and leaves no copy behind.
 */
const SCHEMA: Schema = {
  name: 'key file',
  applicationId: 0x4f4c564b, // "OLVK"
  version: 1,
  migrate: (database) =>
    database.exec(`
      CREATE TABLE data_keys (id TEXT NOT NULL UNIQUE, subject TEXT NOT NULL, secret TEXT NOT NULL) STRICT;
      CREATE INDEX data_keys_by_subject ON data_keys (subject)`),
  remedy: 'Check the path, or restore it from a backup.',
};

const LIVE = `SELECT id, subject, secret FROM data_keys WHERE secret NOT GLOB '-*'`;
const dashes = (column: string): string => `${column} = printf('%.*c', length(${column}), '-')`;

/** A `KeyStore` that blocks, and so lives in a thread of its own. */
export class KeyFile {
  private readonly database: Database;
  private readonly insert: Statement;
  private readonly overwrite: Statement;
  private readonly byId: Statement<DataKey>;
  private readonly bySubject: Statement<DataKey>;
  private readonly following: Statement<DataKey>;

  constructor(file: string) {
    mkdirSync(dirname(file), { recursive: true });
    // SQLite gives its log the permissions of the file.
    writeFileSync(file, '', { flag: 'a', mode: 0o600 });
    const database = (this.database = openDatabase(file, SCHEMA));
    database.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON');
    this.insert = database.prepare('INSERT OR IGNORE INTO data_keys (id, subject, secret) VALUES (?, ?, ?)');
    this.overwrite = database.prepare(`UPDATE data_keys SET ${dashes('subject')}, ${dashes('secret')} WHERE id = ?`);
    this.byId = database.prepare(`${LIVE} AND id = ?`);
    this.bySubject = database.prepare(`${LIVE} AND subject = ? ORDER BY rowid`);
    this.following = database.prepare(`${LIVE} AND id > ? ORDER BY id LIMIT ? + 0`);
  }

  add(keys: DataKey[]): void {
    transaction(this.database, () => keys.forEach(({ id, subject, secret }) => this.insert.run(id, subject, secret)));
  }

  secretOf(id: string): string | null {
    return this.byId.get(id)?.secret ?? null;
  }

  ofSubject(subject: string): DataKey[] {
    return this.bySubject.all(subject);
  }

  list(after: string, limit: number): DataKey[] {
    return this.following.all(after, limit);
  }

  destroy(ids: string[]): void {
    transaction(this.database, () => ids.forEach((id) => this.overwrite.run(id)));
    // Until then, the file and the log both hold the page as it was.
    if (!emptyLog(this.database)) throw new Error('another process keeps the key file busy');
  }

  close(): void {
    this.database.close();
  }
}
