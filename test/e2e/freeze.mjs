// Imported into `outlive serve`: the process freezes with a provider's answer in hand, before it has recorded it.
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import { built } from '../support/built.mjs';

if (isMainThread) {
  const { prototype } = (await built('providers/src/network-transport.js')).NetworkTransport;
  const { exchange } = prototype;
  prototype.exchange = async function (request, deadline) {
    const outcome = await exchange.call(this, request, deadline);
    // Frozen inside a write, it would keep a SQLite file locked for every replica, so it first gets time to fall idle.
    await sleep(1500);
    process.kill(process.pid, 'SIGSTOP');
    return outcome;
  };
}
