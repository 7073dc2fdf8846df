import { createHash, randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { canonical, chain, decode, NO_STREAM, operationId, operationUuid } from './index.js';

const stamp = { at: 1_767_607_200_000, actor: 'agent:a', uuid: randomUUID };
const sha256 = (text) => createHash('sha256').update(text).digest('hex');

it('hashes the canonical JSON of everything but the payload, whatever the text', () => {
  const text = fc.string({ unit: 'binary' });
  fc.assert(
    fc.property(text, fc.dictionary(text, fc.jsonValue()), (actor, data) => {
      const { payload, salt, hash, ...rest } = chain(
        's',
        NO_STREAM,
        { type: 't', data, payload: { a: 1 } },
        { ...stamp, actor },
      );
      expect(hash).toBe(sha256(canonical({ ...rest, data, at: '2026-01-05T10:00:00.000Z' })));
      expect(rest.payloadHash).toBe(sha256(salt + payload));
    }),
    { seed: 1, numRuns: 200 },
  );
});

it('links each event to the one before, and salts equal payloads apart', () => {
  const fact = { type: 't', data: {}, payload: { name: 'x' } };
  const first = chain('s', NO_STREAM, fact, stamp);
  const second = chain('s', first, fact, stamp);
  expect([first.revision, first.previousHash, second.revision, second.previousHash]).toEqual([0, null, 1, first.hash]);
  expect(second.payloadHash).not.toBe(first.payloadHash);
});

it('refuses to read a newer format', () => {
  expect(() => decode({ ...chain('s', NO_STREAM, { type: 't', data: {} }, stamp), version: 2 })).toThrow(
    /format 2.*Upgrade/,
  );
});

it('derives an identity that no release may change', () => {
  const id = operationId('acme', 'credit', 'ticket-4711');
  expect(id).toBe(`op_${sha256('["acme","credit","ticket-4711"]').slice(0, 32)}`);
  expect(operationId('acme', 'cred', 'itticket-4711')).not.toBe(id);
  expect(operationUuid('op_0123456789abcdeff123456789abcdef')).toBe('01234567-89ab-4def-b123-456789abcdef');
});
