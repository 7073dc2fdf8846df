import { emptyLog } from './database.js';

// The window in which two processes checkpoint together is too short for a test to hit.
it('tries again while SQLite turns it away without waiting', () => {
  const answers = [{ busy: 1 }, { busy: 1 }, { busy: 0 }];
  expect(emptyLog({ prepare: () => ({ get: () => answers.shift() }) } as any)).toBe(true);
  expect(answers).toEqual([]);
});
