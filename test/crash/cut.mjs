// Imported into `outlive serve` before it starts. It stops each operation dead at its cut point, and once the last has
// arrived, kills the process then and there. It wraps the engine's one way to the journal, so it works on every journal.
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import { built } from '../support/built.mjs';

/** From an operation's id to its `Cut`, as stories.ts defines it. */
const cuts = new Map(Object.entries(JSON.parse(process.env.OUTLIVE_TEST_CUTS)));
const stopped = new Set();
const forever = new Promise(() => {});

async function stop(id, lingering) {
  stopped.add(id);
  writeSync(2, `cut ${id}\n`);
  if (stopped.size < cuts.size) return forever;
  if (lingering) await lingering;
  process.kill(process.pid, 'SIGKILL');
  return forever;
}

function stepOf({ type, data }) {
  if (type !== 'observed') return type;
  const { source, finding } = typeof data === 'string' ? JSON.parse(data) : data;
  return `${source}:${finding}`;
}

function wrapCommit({ prototype }) {
  const { commit } = prototype;
  prototype.commit = async function (draft) {
    const id = [...draft.operations.keys()].find((candidate) => cuts.has(candidate));
    if (stopped.has(id)) return forever;
    const cut = cuts.get(id);
    if (!draft.writes.some(({ events }) => events.some((event) => stepOf(event) === cut?.step)))
      return commit.call(this, draft);
    // A slow commit, so that a send which did not wait for it would reach the provider.
    if (cut.when === 'before') return stop(id, sleep(500));
    if (cut.when === 'within' && cut.writes >= draft.writes.length) throw new Error('The cut leaves nothing out.');
    // No operations: a dead process hears nothing of its own commit.
    const isCommitted = await commit.call(this, { writes: draft.writes.slice(0, cut.writes), operations: new Map() });
    return isCommitted && stop(id);
  };
}

function wrapSend({ prototype }) {
  const { exchange } = prototype;
  prototype.exchange = async function (request, deadline) {
    const id = request.method === 'POST' ? JSON.parse(request.body).reference : undefined;
    const cut = cuts.get(id);
    if (cut?.step !== 'send') return exchange.call(this, request, deadline);
    if (cut.when === 'before') return stop(id);
    const outcome = await exchange.call(this, request, deadline);
    return outcome.kind === 'unwritten' ? outcome : stop(id);
  };
}

if (isMainThread) {
  wrapCommit((await built('engine/src/store/store.js')).Store);
  wrapSend((await built('providers/src/network-transport.js')).NetworkTransport);
}
