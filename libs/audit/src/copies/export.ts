import type { StoredEvent } from '@outlive/domain';
import type { Journal } from '@outlive/journal';
import { Digest } from '../proof/digest.js';
import { namespaceOf, scan, type Progress } from '../scan.js';

/** An export's first line. Its last is `{"outlive":"end"}` with the `Mark` of the events between. These are formats. */
export interface Header {
  outlive: 'export';
  format: 1;
  namespace: string | null;
  at: string;
}

const quote = JSON.stringify;

/** `data` and `payload` stand as they are stored, so a reader hashes the very text that Outlive did. */
const lineOf = (event: StoredEvent): string =>
  `{"stream":${quote(event.stream)},"revision":${event.revision},"id":"${event.id}","type":${quote(event.type)},` +
  `"version":${event.version},"at":${quote(new Date(event.at))},"actor":${quote(event.actor)},"data":${event.data},` +
  `"payload":${event.payload},"salt":${quote(event.salt)},"payloadHash":${quote(event.payloadHash)},` +
  `"previousHash":${quote(event.previousHash)},"hash":"${event.hash}"}\n`;

/** The journal as JSON Lines, in pieces. It checks nothing, so that a damaged journal can be handed over as it is. */
export async function* exportJournal(journal: Journal, progress: Progress): AsyncIterable<string> {
  const namespace = await namespaceOf(journal);
  yield `${quote({ outlive: 'export', format: 1, namespace, at: new Date().toISOString() } satisfies Header)}\n`;
  const digest = new Digest();
  for await (const events of scan(journal, progress)) {
    for (const { hash } of events) digest.add(hash);
    yield events.map(lineOf).join('');
  }
  yield `${quote({ outlive: 'end', ...digest.mark() })}\n`;
}
