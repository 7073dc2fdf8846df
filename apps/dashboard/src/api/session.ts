import { useSyncExternalStore } from 'react';

// Kept for this tab alone, and never in a cookie: no other site can make the browser send it.
const STORED_AS = 'outlive.token';

interface Session {
  token: string | null;
  /** Why the last session ended, if the server ended it. */
  endedBecause: string | null;
}

let session: Session = { token: sessionStorage.getItem(STORED_AS), endedBecause: null };
const listeners = new Set<() => void>();

export function setToken(token: string | null, endedBecause: string | null = null): void {
  if (token === null) sessionStorage.removeItem(STORED_AS);
  else sessionStorage.setItem(STORED_AS, token);
  session = { token, endedBecause };
  for (const listener of listeners) listener();
}

export const currentToken = (): string | null => session.token;

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export const useSession = (): Session => useSyncExternalStore(subscribe, () => session);
