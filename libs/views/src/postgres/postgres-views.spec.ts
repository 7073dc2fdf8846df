import { afterEachTest, describePostgres, freshDatabase } from '../../../postgres/src/spec/databases.js';
import { viewStoreContract } from '../spec/view-store-contract.js';

describePostgres('the PostgreSQL views', () => {
  const defer = afterEachTest();

  describe('the contract', () => viewStoreContract(() => freshDatabase(defer)));
});
