import serialize from 'canonicalize';
import fc from 'fast-check';
import { canonical } from './json.js';

it('writes what the reference implementation of RFC 8785 writes', () => {
  const awkward = ['__proto__', 'toJSON', 'constructor', '9', '10', '1e3', '-1', '', '$a', '\ud83d\ude00', '\ufb33'];
  const key = fc.oneof(
    fc.constantFrom(...awkward),
    fc.string({ unit: 'binary' }),
    fc.stringMatching(/^[a-cA-C]{1,2}$/),
  );
  const leaf = fc.oneof(fc.jsonValue({ maxDepth: 0, stringUnit: 'binary' }), fc.constantFrom(undefined, -0, '\ud800'));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, leaf, fc.array(tie('value')), fc.dictionary(key, tie('value'))),
  }));
  const wide = fc.dictionary(fc.stringMatching(/^[a-z]{1,4}$/), leaf, { minKeys: 30, maxKeys: 40 });
  fc.assert(
    fc.property(fc.oneof(value, wide), (each) => expect(canonical(each)).toBe((serialize as any)(each))),
    { seed: 1, numRuns: 2000 },
  );
});

it('orders keys as text, and refuses a number that JSON lacks', () => {
  expect(canonical({ b: [{ 9: 1, 10: 2 }], a: undefined, B: 1e21 })).toBe('{"B":1e+21,"b":[{"10":2,"9":1}]}');
  expect(() => canonical({ a: [Infinity] })).toThrow('Infinity');
});
