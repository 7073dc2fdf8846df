// Far more load than the server can take, slow clients, and a provider that stalls: it must refuse, stay small, and lose nothing.
import { randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import { HOST, sleep, until } from './peers/lib.mjs';
import { usage } from './peers/measuring.mjs';
import { report, withOutlive } from './scene.mjs';

const [CLIENTS, SLOW_CLIENTS, SECONDS] = [6000, 1000, 20];

await withOutlive({}, async (outlive, { provider }) => {
  const slow = Array.from({ length: SLOW_CLIENTS }, () => {
    const socket = connect(outlive.newest.port, HOST)
      .on('error', () => {})
      .resume();
    socket.write('POST /v1/operations HTTP/1.1\r\nhost: outlive\r\n');
    return socket;
  });
  const answers = {};
  const acknowledged = [];
  const end = Date.now() + SECONDS * 1000;
  async function client() {
    while (Date.now() < end) {
      const key = randomUUID();
      // 64 requests at a time, of 100 ms each, serve about a tenth of the callers each second.
      provider.plans.set(key, { afterCommit: () => sleep(100) });
      const answer = await outlive.api('operations?wait=30', { action: 'effect', key, params: { key } }).then(
        () => (acknowledged.push(key), 'accepted'),
        (error) => /^HTTP \d+/.exec(error.message)?.[0] ?? error.code,
      );
      answers[answer] = (answers[answer] ?? 0) + 1;
      if (answer !== 'accepted') await sleep(1000);
    }
  }
  let peakPssMb = 0;
  const watch = setInterval(() => (peakPssMb = Math.max(peakPssMb, usage().pssMb)), 1000);
  await Promise.all(Array.from({ length: CLIENTS }, client));
  await until('all to settle', async () => (await outlive.api('operations?next=wait&limit=1')).items.length === 0, {
    timeoutMs: 300_000,
    everyMs: 500,
  });
  clearInterval(watch);
  const wrong = acknowledged.filter((key) => provider.effects.get(key) !== 1).length;
  report({
    clients: CLIENTS,
    answers,
    peakPssMb,
    slowClientsStillOpen: slow.filter(({ closed }) => !closed).length,
    lostOrDuplicated: wrong,
  });
});
