import type { Config } from '@outlive/config';
import type { Journal, KeyStore } from '@outlive/journal';
import { endProgress } from './terminal/progress.js';

/** Opens the configured journal read-only, so that a server may run beside `work`. */
export async function reading<Result>(
  configFile: string,
  work: (journal: Journal, keys: KeyStore, config: Config) => Promise<Result>,
): Promise<Result> {
  const [{ loadConfig }, { openJournal, openKeys, requireWhole }] = await Promise.all([
    import('@outlive/config'),
    import('@outlive/journal'),
  ]);
  const config = loadConfig(configFile);
  const journal = await openJournal(config.journal, { readOnly: true });
  const keys = openKeys(config.keys);
  try {
    await requireWhole(journal);
    return await work(journal, keys, config);
  } finally {
    endProgress();
    await keys.close();
    await journal.close();
  }
}
