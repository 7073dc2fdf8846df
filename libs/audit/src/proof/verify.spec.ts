import { generateKeyPairSync } from 'node:crypto';
import { hashEvent, hashPayload, type StoredEvent } from '@outlive/domain';
import fc from 'fast-check';
import { history, journalOf, quietly } from '../spec/journals.js';
import { Chains } from './chains.js';
import { flawOfSignature, parseCheckpoint, parseSigningKey, signed } from './checkpoint.js';
import { Tips } from './tips.js';
import { verify } from './verify.js';

const events = history('abacbcaab'.split(''));
const checkpointOf = async (list: StoredEvent[]) => (await verify(journalOf(list), null, quietly)).checkpoint;
const findings = async (list: StoredEvent[], earlier = null as StoredEvent[] | null) =>
  (await verify(journalOf(list), earlier && (await checkpointOf(earlier)), quietly)).findings;

/** What a forger who knows the format would do. */
function hashedAnew(list: StoredEvent[]): StoredEvent[] {
  const tips = new Map<string, StoredEvent>();
  return list.map((event) => {
    const tip = tips.get(event.stream);
    const payloadHash = event.payload && hashPayload(event.salt!, event.payload);
    const forged = { ...event, payloadHash, revision: (tip?.revision ?? -1) + 1, previousHash: tip?.hash ?? null };
    tips.set(event.stream, { ...forged, hash: hashEvent(forged) });
    return tips.get(event.stream)!;
  });
}

it('finds nothing in a journal that has only grown', async () => {
  for (const length of [0, 1, 5, 10]) expect(await findings(events, events.slice(0, length))).toEqual([]);
});

it.each([
  ['id', '00000000-0000-4000-8000-000000000000'],
  ['type', 'denied'],
  ['version', 2],
  ['at', 1],
  ['at', 9e15],
  ['actor', 'user:else'],
  ['data', '{"n":99}'],
  ['payload', '{"amount":1}'],
  ['payload', null],
  ['salt', '0'.repeat(32)],
  ['payloadHash', '0'.repeat(64)],
  ['previousHash', null],
])('names the one event whose %s became %j', async (field, value) => {
  const found = await findings(events.with(3, { ...events[3], [field]: value }));
  expect(found).toEqual([expect.stringMatching(/^Revision 1 of work-a \(.*(its hash|payload hash)\.$/)]);
});

it('needs no checkpoint for an event that was removed, swapped, repeated or hashed anew in the middle of a stream', async () => {
  expect(await findings(events.toSpliced(3, 1))).toEqual([expect.stringContaining('revision 1 is missing')]);
  expect(await findings(events.with(7, events[8]).with(8, events[7]))).toContainEqual(
    expect.stringContaining('stands after'),
  );
  expect(await findings([...events, events[1]])).toEqual([expect.stringContaining('stands after revision 3')]);
  const [forged] = hashedAnew([{ ...events[1], actor: 'user:else' }]);
  expect(await findings(events.with(1, forged))).toEqual([expect.stringContaining('does not chain')]);
});

it('catches any other history with a checkpoint, however well it is hashed', async () => {
  const index = fc.integer({ min: 1, max: events.length - 1 });
  const forgery = fc.oneof(
    index.map((at) => events.with(at, { ...events[at], actor: 'user:else' })),
    index.map((at) => events.toSpliced(at, 1)),
    index.map((at) => events.slice(0, at)),
    index.map((at) => events.filter(({ stream }) => stream !== events[at].stream)),
    index.map((at) => events.with(at, events[at - 1]).with(at - 1, events[at])),
  );
  await fc.assert(
    fc.asyncProperty(forgery, async (forged) => {
      expect(await findings(hashedAnew(forged))).toEqual([]);
      expect(await findings(hashedAnew(forged), events)).not.toEqual([]);
    }),
    { seed: 1 },
  );
});

it('says where a long journal begins to differ, from a checkpoint of bounded size', async () => {
  const long = history(Array.from({ length: 999 }, (_, n) => `s${n}`));
  expect((await checkpointOf(long)).marks).toHaveLength(31);
  expect(await findings(long.toSpliced(499, 1), long)).toEqual([
    expect.stringContaining('between event 481 and event 512'),
    expect.stringContaining('has 999 events, and had 1000'),
  ]);
  expect(await findings(history(['a'], 'other'), long)).toEqual([expect.stringContaining('of the namespace "test"')]);
});

it('bounds its findings', async () => {
  const ruined = history(Array.from({ length: 149 }, () => 'a')).map((event) => ({ ...event, actor: 'x' }));
  expect(await verify(journalOf(ruined), null, quietly)).toMatchObject({ findings: { length: 100 }, moreFindings: 50 });
});

it('judges alike once the streams no longer fit in memory', () => {
  const judge = (list: StoredEvent[], tips?: Tips) => {
    const chains = new Chains(tips);
    const flaws = list.map((event) => chains.check(event));
    chains.close();
    return [flaws, chains.streams];
  };
  for (const list of [events, events.toSpliced(3, 1), [...events, events[1]]]) {
    expect(judge(list, new Tips(2))).toEqual(judge(list));
  }
});

it('signs a checkpoint, and refuses a changed one, another key and no signature', async () => {
  const [ours, theirs] = [generateKeyPairSync('ed25519'), generateKeyPairSync('ed25519')];
  const plain = await checkpointOf(events);
  const kept = parseCheckpoint(JSON.stringify(signed(plain, ours.privateKey), null, 2), 'c.json');
  expect(flawOfSignature(kept, ours.publicKey)).toBeNull();
  expect(flawOfSignature({ ...kept, events: 3 }, ours.publicKey)).toMatch(/changed after it was signed/);
  expect(flawOfSignature(kept, theirs.publicKey)).toMatch(/another key/);
  expect(flawOfSignature(plain, ours.publicKey)).toMatch(/not signed/);
  const pem = ours.publicKey.export({ type: 'spki', format: 'pem' }).toString();
  expect(() => parseSigningKey(pem, 'k.pem', 'private')).toThrow('k.pem is not an Ed25519 private key');
});

it.each([
  ['', /it is empty/],
  ['{"outlive":"checkp', /cut short/],
  ['null', /did not write it/],
  ['{"outlive":"checkpoint","format":2}', /Upgrade/],
  ['{"outlive":"checkpoint","format":1,"at":"","marks":[],"events":-1}', /malformed/],
])('says why %j is no checkpoint', (text, cause) => {
  expect(() => parseCheckpoint(text, 'c.json')).toThrow(cause);
});
