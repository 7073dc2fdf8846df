import { SetupError } from '@outlive/domain';
import pg from 'pg';
import { afterEachTest, connect, describePostgres, freshDatabase, sql } from '../../../postgres/src/spec/databases.js';
import { openJournal } from '../open.js';
import { newStream, take, tipOf, write } from '../spec/events.js';
import { journalContract } from '../spec/journal-contract.js';

const APPENDED = { outcome: 'appended' };

const times = <T>(count: number, make: (n: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, n) => make(n)));

describePostgres('the PostgreSQL journal', () => {
  const defer = afterEachTest();

  describe('the contract', () =>
    journalContract({ emptyJournal: () => freshDatabase(defer), commitsListsWhole: true }));

  describe('by itself', () => {
    let url: string;
    beforeEach(async () => void (url = await freshDatabase(defer)));

    async function open() {
      const journal = await openJournal(url);
      defer(() => journal.close());
      return journal;
    }
    const setDefault = (setting: string) => sql(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET ${setting}`);
    const atCommit = (statement: string) =>
      sql(
        url,
        `CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${statement} RETURN NULL; END $$;
         CREATE CONSTRAINT TRIGGER meddle AFTER INSERT ON outlive_journal.events
           INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION meddle()`,
      );

    it('leaves no gap behind slow and rolled-back commits, and waits for no other transaction', async () => {
      const journals = await times(4, open);
      await atCommit(`
        IF NEW.type <> 'noted' THEN PERFORM pg_sleep(0.03); END IF;
        IF NEW.type = 'doomed' THEN RAISE check_violation; END IF;`);
      const bystander = await connect(url);
      defer(() => bystander.end());
      await bystander.query('BEGIN; CREATE TABLE elsewhere (); SELECT count(*) FROM outlive_journal.events');
      const following = take(await open(), null, 30);
      const outcomes = await times(4, async (n) => {
        const type = ['noted', 'slow', 'doomed', 'noted'][n]!;
        const seen = new Set<string>();
        for (let count = 0; count < 10; count++) {
          seen.add((await journals[n]!.append([write(newStream(), [{ type, data: {} }])])).outcome);
        }
        return [...seen].join();
      });
      expect(outcomes).toEqual(['appended', 'appended', 'refused', 'appended']);
      expect((await following).map(({ position }) => Number(position))).toEqual(
        Array.from({ length: 30 }, (_, n) => n + 1),
      );
    });

    it("commits durably and in turn, whatever the database's defaults", async () => {
      await setDefault('synchronous_commit = off');
      await setDefault(`default_transaction_isolation = 'serializable'`);
      const journals = await times(3, open);
      await atCommit(`ASSERT current_setting('synchronous_commit') = 'on'; PERFORM pg_sleep(0.02);`);
      expect(await times(3, (n) => journals[n]!.append([write(newStream())]))).toEqual(Array(3).fill(APPENDED));
    });

    it('spends one statement on the appends of a turn, one on its reads, and one on the head', async () => {
      const journal = await open();
      const query = jest.spyOn(pg.Client.prototype, 'query');
      defer(() => query.mockRestore());
      const writes = Array.from({ length: 50 }, () => write(newStream(), 2));
      await times(50, (n) => journal.append([writes[n]!]));
      const found = await times(100, (n) => journal.read(writes[n % 50]!.stream));
      expect(found).toEqual([...writes, ...writes].map(({ events }) => events));
      await times(50, () => journal.head());
      expect(query).toHaveBeenCalledTimes(3);
    });

    it('gives a stream that a conflict undid to the next list of the group', async () => {
      const journal = await open();
      const [taken, a, b] = [newStream(), newStream(), newStream()];
      await journal.append([write(taken)]);
      const [other, winner] = [write(newStream()), write(a, 2)];
      const lists = [[write(a), write(b), write(taken)], [other], [winner]];
      expect(await times(3, (n) => journal.append(lists[n]!))).toEqual([{ outcome: 'conflict' }, APPENDED, APPENDED]);
      expect([await journal.read(a), await journal.read(b)]).toEqual([winner.events, []]);
      expect((await take(await open(), null, 4)).slice(1)).toMatchObject([...other.events, ...winner.events]);
    });

    it('keeps text that PostgreSQL cannot hold as it is', async () => {
      const odd = write('stream \0 \ud800 \uffff0041 {"NULL"}');
      Object.assign(odd.events[0]!, { actor: 'NULL', type: '\\\0,', data: '\udc00\0💸', payload: '' });
      expect(await (await open()).append([odd])).toEqual(APPENDED);
      const journal = await open();
      expect(await journal.read(odd.stream)).toEqual(odd.events);
      expect(await take(journal, null, 1)).toMatchObject(odd.events);
    });

    it('hands a follower large events a few at a time', async () => {
      const large = { type: 'noted', data: {}, payload: { text: 'x'.repeat(2 ** 20) } };
      await (await open()).append([write(newStream(), [large, large, large])]);
      expect(await take(await open(), null, 1)).toHaveLength(2);
    });

    it.each(['events', 'streams'])('has the database refuse every change to %s', async (table) => {
      await (await open()).append([write(newStream())]);
      for (const change of ['UPDATE % SET id = id', 'DELETE FROM %', 'TRUNCATE %']) {
        await expect(sql(url, change.replace('%', `outlive_journal.${table}`))).rejects.toThrow('append-only');
      }
    });

    const tamper = (change: string) =>
      sql(url, `ALTER TABLE outlive_journal.events DISABLE TRIGGER append_only; ${change}`);

    it('follows past any number of deleted events', async () => {
      await (await open()).append([write(newStream(), 602)]);
      await tamper('DELETE FROM outlive_journal.events WHERE position BETWEEN 2 AND 601');
      expect((await take(await open(), null, 2)).map(({ revision }) => revision)).toEqual([0, 601]);
    });

    it.each([0, 1, 2])('stops a follower on an older copy that has since had %i appends', async (appends) => {
      const journal = await open();
      await (await open()).append([write(newStream(), 2)]);
      const feed = journal.follow(null, AbortSignal.timeout(20_000))[Symbol.asyncIterator]();
      expect((await feed.next()).value).toHaveLength(2);
      await tamper('DELETE FROM outlive_journal.events WHERE position = 2');
      for (let n = 0; n < appends; n++) await journal.append([write(newStream())]);
      await expect(feed.next()).rejects.toThrow('older copy');
    });

    it.each([0, -1])('reads no row at position %i, which no follower sees', async (position) => {
      const [journal, first] = [await open(), write(newStream())];
      await journal.append([first, write(first.stream, 1, tipOf(first))]);
      await tamper(`UPDATE outlive_journal.events SET position = ${position} WHERE position = 2`);
      expect(await journal.read(first.stream)).toEqual(first.events);
      expect(await journal.read(first.stream, { backwards: true, limit: 1 })).toEqual(first.events);
    });

    it('runs under a role that may only read and add', async () => {
      await open();
      const role = new URL(url).pathname.slice(1);
      await sql(
        url,
        `CREATE ROLE ${role} LOGIN PASSWORD 'p@ss/word';
         GRANT USAGE ON SCHEMA outlive_journal TO ${role};
         GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA outlive_journal TO ${role}`,
      );
      const owner = url;
      defer(() => sql(owner, `DROP OWNED BY ${role}; DROP ROLE ${role}`));
      url = Object.assign(new URL(url), { username: role, password: 'p@ss/word' }).href;
      const [journal, first] = [await open(), write(newStream())];
      expect(await journal.append([first])).toEqual(APPENDED);
      expect(await journal.append([first])).toEqual(APPENDED);
      expect(await journal.read(first.stream)).toEqual(first.events);
      await expect(sql(url, 'DROP TRIGGER append_only ON outlive_journal.events')).rejects.toThrow('must be owner');
    });

    it('creates nothing when it is read-only', async () => {
      await expect(openJournal(url, { readOnly: true })).rejects.toThrow(SetupError);
      expect(await sql(url, `SELECT FROM pg_namespace WHERE nspname LIKE 'outlive%'`)).toEqual([]);
    });
  });
});
