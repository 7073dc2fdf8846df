import { afterEachTest, describePostgres, freshDatabase } from '../../../postgres/src/spec/databases.js';
import { journalContract } from '../spec/journal-contract.js';

describePostgres('the PostgreSQL journal', () => {
  const defer = afterEachTest();

  describe('the contract', () => journalContract({ emptyJournal: () => freshDatabase(defer), commitsListsWhole: true }));
});
