import { openJournal, type Journal } from '@outlive/journal';
import type { Defer } from '../support/ports.js';

const cleanUps: (() => unknown)[] = [];

/** Until the end of the running test. */
export const defer: Defer = (cleanUp) => void cleanUps.push(cleanUp);

afterEach(async () => {
  while (cleanUps.length > 0) await cleanUps.pop()!();
});

export async function open(url: string): Promise<Journal> {
  const journal = await openJournal(url);
  defer(() => journal.close());
  return journal;
}

export const APPENDED = { outcome: 'appended' };
