import { existsSync } from 'node:fs';
import { fileOf, Thread } from '@outlive/sqlite';
import type { KeyFile } from './key-file.js';
import type { KeyStore } from './key-store.js';

export function openSqliteKeys(url: string): KeyStore {
  const file = fileOf(url);
  const thread = new Thread<KeyFile>('#key-file', file);
  let isOpen = false;
  // Only the first key creates the file.
  const exists = (): boolean => (isOpen ||= existsSync(file));
  return {
    async add(keys) {
      if (keys.length === 0) return;
      isOpen = true;
      await thread.call('add', keys);
    },
    secretOf: async (id) => (exists() ? thread.call('secretOf', id) : null),
    ofSubject: async (subject) => (exists() ? thread.call('ofSubject', subject) : []),
    list: async (after, limit) => (exists() ? thread.call('list', after, limit) : []),
    destroy: async (ids) => (exists() ? thread.call('destroy', ids) : undefined),
    async close() {
      // All is durable by now; closing only folds the log into the file.
      if (isOpen) await thread.call('close').catch(() => {});
      await thread.stop();
    },
  };
}
