import { readTraceparent } from './trace.js';

const IDS = '4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7';

test.each([`00-${IDS}-01`, ` 00-${IDS.toUpperCase()}-01 `, `01-${IDS}-01-more`])('%j is kept', (given) =>
  expect(readTraceparent(given)).toBe(`00-${IDS}-01`),
);

test.each([undefined, '', `ff-${IDS}-01`, `00-${IDS}`, `00-${IDS}-011`, `00-${IDS.slice(0, 33)}${'0'.repeat(16)}-01`])(
  '%j is left out',
  (given) => expect(readTraceparent(given)).toBeUndefined(),
);
