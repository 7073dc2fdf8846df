// A process that appends to one shared stream until it has won COUNT times, printing each outcome but conflicts.
// Usage: node appender.mjs URL COUNT [PAYLOAD_SIZE]
import { randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import { chain, NO_STREAM } from '../../../../dist/libs/domain/src/envelope.js';
import { openJournal } from '../../../../dist/libs/journal/src/index.js';

const [url, count, size = 0] = process.argv.slice(2);
const journal = await openJournal(url);
const fact = { type: 'noted', data: {}, payload: { text: 'x'.repeat(size) } };

for (let won = 0; won < Number(count);) {
  const [tip = NO_STREAM] = await journal.read('access', { backwards: true, limit: 1 });
  const event = chain('access', tip, fact, { at: Date.now(), actor: 'test', uuid: randomUUID });
  const result = await journal.append([{ stream: 'access', expectedRevision: tip.revision, events: [event] }]);
  if (result.outcome === 'conflict') continue;
  writeSync(1, `${JSON.stringify({ ...result, id: event.id })}\n`);
  if (result.outcome !== 'appended') break;
  won++;
}
await journal.close();
