import { canonical } from '@outlive/domain';
import fc from 'fast-check';
import { parseExact, stringifyExact } from './exact-json.js';

it('keeps every integer exact, and leaves digits in strings and fractions alone', () => {
  fc.assert(
    fc.property(fc.bigInt(), fc.string(), (n, text) => {
      const exact = Number.isSafeInteger(Number(n)) ? Number(n) : n;
      const value = { a: [exact, `${text}\\" ${n}`], b: 0.12345678901234566 };
      expect(parseExact(stringifyExact(value))).toEqual(value);
    }),
    { seed: 1 },
  );
});

it('writes canonical JSON', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => stringifyExact(value) === canonical(value)),
    { seed: 1 },
  );
});

it.each(['{', '[1e999]', '['.repeat(50_000) + ']'.repeat(50_000)])(
  'takes what could not be stored for text: %#',
  (text) => {
    expect(parseExact(text)).toBeUndefined();
  },
);
