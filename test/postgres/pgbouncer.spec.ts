import { journalContract } from '../../libs/journal/src/spec/journal-contract.js';
import { afterEachTest, describePostgres, freshDatabase } from '../../libs/postgres/src/spec/databases.js';
import { viewStoreContract } from '../../libs/views/src/spec/view-store-contract.js';
import { startPgBouncer } from './servers.js';

describePostgres('behind PgBouncer, which resets the session after each transaction', () => {
  const defer = afterEachTest();
  const pooled = async () => startPgBouncer(await freshDatabase(defer), defer);

  describe('the journal', () => journalContract({ emptyJournal: pooled, commitsListsWhole: true }));
  describe('the views', () => viewStoreContract(pooled));
});
