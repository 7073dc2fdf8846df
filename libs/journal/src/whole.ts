import { SetupError, streams } from '@outlive/domain';
import type { Journal } from './journal.js';

/** Refuses a journal that an import began to fill and did not finish: it has forgotten sends, and bears no mark of it. */
export async function requireWhole(journal: Journal): Promise<void> {
  const [last] = await journal.read(streams.import, { backwards: true, limit: 1 });
  if (last?.type !== 'import_began') return;
  throw new SetupError(
    'An import into this journal has not finished, so it holds only a part of its history. ' +
      'Run the same import again, which carries on, or name another journal.',
  );
}
