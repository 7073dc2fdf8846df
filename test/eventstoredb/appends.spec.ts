// Appends through the real client, while the stand-in misbehaves as a server can.
import { sleep } from '../support/eventually.js';
import { newStream, take, tipOf, write } from '../../libs/journal/src/spec/events.js';
import type { Fault } from './append.js';
import { APPENDED, defer, open } from './fixtures.js';
import { StandIn } from './stand-in.js';

let cluster: StandIn;
let a: string;
let b: string;

beforeEach(async () => {
  cluster = await StandIn.start(defer);
  [a, b] = [newStream(), newStream()];
});

const stored = (stream: string) => cluster.log.stream(stream).records.map(({ id }) => id);
const refused = (cause: RegExp) => ({ outcome: 'refused', cause: expect.stringMatching(cause) });

test('the layout is the one that is documented', async () => {
  const first = write(a, [
    { type: 'proposed', data: { 10: 1, 9: 2 }, payload: { text: 'é\n' } },
    { type: 'leased', data: {} },
  ]);
  await (await open(`${cluster.url()}&streamPrefix=acme`)).append([first]);
  const [proposed, leased] = cluster.log.stream(`acme:${a}`).records;
  const { id, at, salt, payloadHash, hash } = first.events[0]!;
  expect(proposed).toMatchObject({ id, type: 'proposed', contentType: 'application/octet-stream' });
  expect([proposed!.data.toString(), leased!.data.toString()]).toEqual(['{"10":1,"9":2}\n{"text":"é\\n"}', '{}']);
  const envelope = { revision: 0, version: 1, at, actor: 'agent:test', salt, payloadHash, previousHash: null, hash };
  expect(JSON.parse(proposed!.metadata.toString())).toEqual({ outlive: 1, ...envelope });
});

test("text that parsing would change comes back as it was, whatever the server's clock says", async () => {
  const first = write(a);
  Object.assign(first.events[0]!, { data: '{"10":1,"9":9007199254740993}', payload: '\ufeff{\n"a":1.0}' });
  cluster.log.clock = () => 0;
  const journal = await open(cluster.url());
  await journal.append([first]);
  expect(await journal.read(a)).toEqual(first.events);
  expect(await take(journal, null, 1)).toMatchObject(first.events);
});

test.each<[Fault, number]>([
  ['unavailable', 0],
  ['aborted', 0],
  ['silence', 0],
  ['cut', 0],
  ['written late', 0],
  ['written, then aborted', 1],
  ['written, then silence', 1],
  ['written, then cut', 1],
])('"%s" in the middle of a list is unknown, and the repeat completes the list once', async (fault, written) => {
  const journal = await open(cluster.url({ deadline: fault.endsWith('silence') ? 2000 : undefined }));
  const first = write(a);
  const list = [first, write(b), write(a, 1, tipOf(first))];
  cluster.faults.push(undefined, fault);
  expect(await journal.append(list)).toMatchObject({ outcome: 'unknown' });
  expect([stored(a).length, stored(b).length]).toEqual([1, written]);

  expect(await journal.append(list)).toEqual(APPENDED);
  cluster.landLateWrites();
  expect(cluster.log.records.slice(1).map(({ id }) => id)).toEqual(list.map(({ events }) => events[0]!.id));
});

test('a write that lands after a read has found nothing still beats a later rival', async () => {
  const journal = await open(cluster.url());
  const late = write(a);
  cluster.faults.push('written late');
  await journal.append([late]);
  expect(await journal.read(a)).toEqual([]);
  cluster.landLateWrites();
  expect([await journal.append([write(a)]), await journal.append([late])]).toEqual([{ outcome: 'conflict' }, APPENDED]);
});

test('a write that awaits replication stays unknown, and conflicts before it can be read', async () => {
  const journal = await open(cluster.url());
  const first = write(a);
  cluster.commitTimeout = 20;
  const release = cluster.log.holdReplication();
  for (let tries = 0; tries < 2; tries++) expect(await journal.append([first])).toMatchObject({ outcome: 'unknown' });
  expect([await journal.append([write(a)]), await journal.read(a)]).toEqual([{ outcome: 'conflict' }, []]);
  release();
  expect([await journal.append([first]), await journal.read(a)]).toEqual([APPENDED, first.events]);
});

test('a repeat of which only the first event matches is a conflict', async () => {
  const journal = await open(cluster.url());
  const first = write(a, 2);
  await journal.append([first]);
  const events = [first.events[0]!, ...write(a, 1, first.events[0]).events];
  expect(await journal.append([{ ...first, events }])).toEqual({ outcome: 'conflict' });
});

test('cut connections among many large appends raise nothing, and lose nothing that was acknowledged', async () => {
  const journal = await open(cluster.url());
  let appends = 0;
  cluster.faultOf = () => (++appends < 60 && appends % 7 === 0 ? 'written, then cut' : undefined);
  const facts = Array.from({ length: 20 }, () => ({ type: 'noted', data: {}, payload: { text: 'x'.repeat(2000) } }));
  const writes = Array.from({ length: 30 }, () => write(newStream(), facts));
  await Promise.all(
    writes.map(async (each) => {
      while ((await journal.append([each])).outcome === 'unknown') await sleep(10);
    }),
  );
  for (const { stream, events } of writes) expect(stored(stream)).toEqual(events.map(({ id }) => id));
});

test('a denial is a refusal, and ends the list', async () => {
  cluster.faults.push('denied');
  expect(await (await open(cluster.url())).append([write(a), write(b)])).toEqual(refused(/denies access/));
  expect([stored(a), stored(b)]).toEqual([[], []]);
});

test('a list with a write that is too large is refused before any of it is written', async () => {
  const journal = await open(cluster.url());
  const large = (size: number) => write(b, [{ type: 'noted', data: {}, payload: { text: 'é'.repeat(size / 2) } }]);
  expect(await journal.append([write(a), large(1_000_000)])).toEqual({
    ...refused(/limit is 1000000/),
    tooLarge: true,
  });
  expect(stored(a)).toEqual([]);
  cluster.maxAppendSize = 5000;
  expect(await journal.append([large(6000)])).toEqual({ ...refused(/5000/), tooLarge: true });
  cluster.maxAppendSize = 1024 * 1024;
  expect(await journal.append([large(999_000)])).toEqual(APPENDED);
});

test('what would not come back, or not be followed, is refused', async () => {
  const journal = await open(cluster.url());
  for (const change of [{ data: '{\n}' }, { payload: '"\ud800"' }, { type: '' }, { type: '$>' }]) {
    const first = write(a);
    Object.assign(first.events[0]!, change);
    expect(await journal.append([first])).toEqual(refused(/malformed/));
  }
  for (const name of ['$all', 'other-1', 'access:journal'])
    expect(await journal.append([write(name)])).toEqual(refused(/not the name/));
  expect(cluster.log.records).toHaveLength(1);
});

test('a deleted stream does not start again', async () => {
  const journal = await open(cluster.url());
  await journal.append([write(a, 2), write(b)]);
  const head = await journal.head();
  cluster.log.hide(a);
  expect(await journal.read(a)).toEqual([]);
  expect(await journal.append([write(a)])).toEqual(refused(/was deleted/));
  await expect(journal.read(a)).rejects.toThrow(/was deleted/);
  expect(await journal.head()).toBe(head);

  cluster.log.tombstone(b);
  expect(await journal.append([write(b)])).toEqual(refused(/is deleted/));
  await expect(journal.read(b)).rejects.toThrow(/is deleted/);
});
