import type { Tip } from '@outlive/domain';
import { connect, type Database, type Statement } from '@outlive/sqlite';

const MAX_IN_MEMORY = 20_000;

/** A temporary database: SQLite keeps it on disk beyond its cache, and removes it however the process ends. */
class Overflow {
  private readonly database: Database = connect('', false);
  private readonly replace: Statement;
  readonly select: Statement<Tip>;

  constructor() {
    this.database.exec(`
      PRAGMA journal_mode = OFF;
      PRAGMA cache_size = -16384;
      CREATE TABLE tips (stream TEXT PRIMARY KEY, revision INTEGER, hash BLOB) WITHOUT ROWID`);
    this.replace = this.database.prepare('REPLACE INTO tips VALUES (?, ?, unhex(?))');
    this.select = this.database.prepare('SELECT revision, lower(hex(hash)) AS hash FROM tips WHERE stream = ?');
  }

  add(tips: Map<string, Tip>): void {
    this.database.exec('BEGIN');
    for (const stream of [...tips.keys()].sort()) {
      const { revision, hash } = tips.get(stream)!;
      this.replace.run(stream, revision, hash);
    }
    this.database.exec('COMMIT');
  }

  close(): void {
    this.database.close();
  }
}

/** Where each stream has got to, in the same memory however many there are. */
export class Tips {
  private readonly recent = new Map<string, Tip>();
  private overflow: Overflow | null = null;

  constructor(private readonly maxInMemory = MAX_IN_MEMORY) {}

  get(stream: string): Tip | undefined {
    return this.recent.get(stream) ?? this.overflow?.select.get(stream);
  }

  set(stream: string, tip: Tip): void {
    this.recent.set(stream, tip);
    if (this.recent.size < this.maxInMemory) return;
    (this.overflow ??= new Overflow()).add(this.recent);
    this.recent.clear();
  }

  close(): void {
    this.overflow?.close();
  }
}
