import { SetupError } from '@outlive/domain';
import type { ViewStore } from './view-store.js';

/** Loads only the driver that `url` asks for. */
export async function openViews(url: string): Promise<ViewStore> {
  const scheme = /^([a-z][a-z0-9+]*):/i.exec(url)?.[1]?.toLowerCase();
  if (scheme === 'sqlite') {
    const { openSqliteViews } = await import('./sqlite/sqlite-views.js');
    return openSqliteViews(url);
  }
  if (scheme === 'postgres' || scheme === 'postgresql') {
    const { openPostgresViews } = await import('./postgres/postgres-views.js');
    return openPostgresViews(url);
  }
  // The rest of the address may hold a password.
  throw new SetupError(
    `The address of the views must begin with "sqlite:" or "postgres:"${scheme ? `, not "${scheme}:"` : ''}.`,
  );
}
