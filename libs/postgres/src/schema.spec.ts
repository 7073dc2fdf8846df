import { inspect } from 'node:util';
import { SetupError } from '@outlive/domain';
import { openDatabase, type Schema } from './schema.js';
import { afterEachTest, describePostgres, freshDatabase, sql, testServer } from './spec/databases.js';

const STEPS = ['CREATE TABLE shop.steps (n integer); SELECT pg_sleep(0.1);', 'INSERT INTO shop.steps VALUES (2);'];
const schema = (migrations: string[]): Schema => ({
  role: 'shop',
  name: 'shop',
  migrations,
  routines: `CREATE OR REPLACE FUNCTION shop.version() RETURNS integer RETURN ${migrations.length};`,
  connections: 1,
});

const start = async (url: string, steps: string[]) => (await openDatabase(url, schema(steps))).close();

describePostgres('opening a database', () => {
  const defer = afterEachTest();

  it('takes each step once when replicas start together, and refuses the tables of a later release', async () => {
    const url = await freshDatabase(defer);
    for (const steps of [STEPS.slice(0, 1), STEPS]) await Promise.all([1, 2, 3, 4, 5].map(() => start(url, steps)));
    expect(await sql(url, 'SELECT n, shop.version() FROM shop.steps')).toEqual([{ n: 2, version: 2 }]);
    await expect(start(url, STEPS.slice(0, 1))).rejects.toThrow('later release');
  });

  it('leaves nothing of a migration that fails', async () => {
    const url = await freshDatabase(defer);
    await expect(start(url, [STEPS[0]!, 'SELECT 1 / 0;'])).rejects.toThrow('division by zero');
    await start(url, STEPS);
  });

  it('refuses an encoding that cannot hold all text', async () => {
    const url = await freshDatabase(defer, `TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'`);
    await expect(start(url, STEPS)).rejects.toThrow('must be UTF8');
  });

  it.each([
    ['nobody:hunter2@HOST/postgres', 'nobody'],
    ['nobody@HOST/postgres?password=hunter2', 'nobody'],
    ['nobody:hunter2/x@HOST/postgres', 'Percent-encode'],
    ['nobody:12/hunter2@HOST/postgres', 'Percent-encode'],
    ['nobody:?hunter2@HOST/postgres', 'Percent-encode'],
    ['nobody:?hunter2=@HOST/postgres', 'Percent-encode'],
    ['nobody:#hunter2@HOST/postgres', 'Percent-encode'],
    ['nobody:hunter2@HOST/postgres?query_timeout=5s', 'query_timeout'],
  ])('says what is wrong with %s, without the password', async (address, cause) => {
    const error = await start(`postgres://${address.replace('HOST', new URL(testServer()).host)}`, STEPS).catch(
      (e) => e,
    );
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain(cause);
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain('hunter2');
  });
});
