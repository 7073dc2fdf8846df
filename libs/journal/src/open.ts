import { SetupError } from '@outlive/domain';
import type { Journal } from './journal.js';

/** Loads only the driver that `url` asks for. A read-only journal creates nothing, and refuses every append. */
export async function openJournal(url: string, { readOnly = false }: { readOnly?: boolean } = {}): Promise<Journal> {
  const scheme = /^([a-z][a-z0-9+]*):/i.exec(url)?.[1]?.toLowerCase();
  if (scheme === 'sqlite') {
    const { SqliteJournal } = await import('./sqlite/sqlite-journal.js');
    return SqliteJournal.open(url, readOnly);
  }
  if (scheme === 'postgres' || scheme === 'postgresql') {
    const { PostgresJournal } = await import('./postgres/postgres-journal.js');
    return PostgresJournal.open(url, readOnly);
  }
  if (scheme && /^(esdb|kurrentdb)(\+discover)?$/.test(scheme)) {
    const { EventStoreJournal } = await import('./eventstoredb/eventstoredb-journal.js');
    return new EventStoreJournal(url, readOnly);
  }
  // The rest of the address may hold a password.
  throw new SetupError(
    `The journal's address must begin with "sqlite:", "postgres:" or "esdb:"${scheme ? `, not "${scheme}:"` : ''}.`,
  );
}
