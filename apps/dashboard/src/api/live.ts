import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { request } from './http.js';

/** However busy the journal is, the page is read again at most this often. */
const REFRESH_EVERY = 1000;
const RECONNECT_AFTER = 1500;

export type Connection = 'connecting' | 'live' | 'disconnected';

/** Follows the feed with `fetch`, since an EventSource cannot send a key. It only needs to know that something moved. */
export function useLiveUpdates(): Connection {
  const queries = useQueryClient();
  const [connection, setConnection] = useState<Connection>('connecting');

  useEffect(() => {
    const abort = new AbortController();
    let isStale = false;
    const timer = setInterval(() => {
      // A read that is under way may have begun before the change, so the next one waits for it.
      if (!isStale || queries.isFetching({ queryKey: ['live'] }) > 0) return;
      isStale = false;
      void queries.invalidateQueries({ queryKey: ['live'] });
    }, REFRESH_EVERY);

    async function follow(): Promise<void> {
      const response = await request('v1/feed', undefined, { signal: abort.signal });
      setConnection('live');
      isStale = true;
      const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
      for (let part; !(part = await reader.read()).done;) isStale ||= part.value.trim() !== ':';
    }

    void (async () => {
      while (!abort.signal.aborted) {
        await follow().catch(() => abort.signal.aborted || setConnection('disconnected'));
        await new Promise((done) => setTimeout(done, RECONNECT_AFTER));
      }
    })();
    return () => {
      abort.abort();
      clearInterval(timer);
    };
  }, [queries]);

  return connection;
}
