import type { KeyStore } from './key-store.js';

async function connect(url: string): Promise<KeyStore> {
  if (url.startsWith('sqlite:')) return (await import('./sqlite-keys.js')).openSqliteKeys(url);
  return (await import('./postgres-keys.js')).openPostgresKeys(url);
}

/** Nothing is loaded, opened or created before the first use, which never comes unless an action has a `dataSubject`. */
export function openKeys(url: string): KeyStore {
  let opening: Promise<KeyStore> | null = null;
  const opened = (): Promise<KeyStore> =>
    (opening ??= connect(url).catch((error: unknown) => {
      opening = null;
      throw error;
    }));
  return {
    add: async (keys) => (await opened()).add(keys),
    secretOf: async (id) => (await opened()).secretOf(id),
    ofSubject: async (subject) => (await opened()).ofSubject(subject),
    list: async (after, limit) => (await opened()).list(after, limit),
    destroy: async (ids) => (await opened()).destroy(ids),
    close: async () => (await opening?.catch(() => null))?.close(),
  };
}
