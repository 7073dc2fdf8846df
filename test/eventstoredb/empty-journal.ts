import { randomBytes } from 'node:crypto';
import type { Defer } from '../support/ports.js';

/** On the server that OUTLIVE_TEST_ESDB names, where it stays afterwards under a prefix of its own; else on a stand-in. */
export async function emptyEventStoreJournal(defer: Defer): Promise<string> {
  const url = process.env.OUTLIVE_TEST_ESDB || (await (await import('./stand-in.js')).StandIn.start(defer)).url();
  return `${url}${url.includes('?') ? '&' : '?'}streamPrefix=test_${randomBytes(8).toString('hex')}`;
}
