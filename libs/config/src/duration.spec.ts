import fc from 'fast-check';
import { parseDuration } from './duration.js';

it('reads any count of any unit, in either case', () => {
  const unit = fc.constantFrom<[string, number]>(['ms', 1], ['s', 1e3], ['m', 6e4], ['h', 36e5], ['d', 864e5]);
  fc.assert(
    fc.property(fc.nat(36_500), unit, (count, [name, size]) => {
      expect(parseDuration(`${count}${name}`)).toBe(count * size);
      expect(parseDuration(` ${count} ${name.toUpperCase()}`)).toBe(count * size);
    }),
    { seed: 1 },
  );
});

it('reads decimals exactly', () => {
  fc.assert(
    fc.property(fc.nat(1e7), (ms) => parseDuration(`${(ms / 1000).toFixed(3)}s`) === ms),
    { seed: 1 },
  );
});

it.each(['', '5', 's', '-1s', '1e3s', '0.5ms', '1,5s', '1h30m', '1w', '1constructor', '36501d'])(
  'refuses %j',
  (text) => {
    expect(parseDuration(text)).toBeNull();
  },
);
