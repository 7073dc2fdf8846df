// Kills a server with thousands of operations in flight, and times how soon after their leases another settles them.
import { parseArgs } from 'node:util';
import { round, sleep, until } from './peers/lib.mjs';
import { load } from './peers/measuring.mjs';
import { report, withOutlive } from './scene.mjs';

const { values: flags } = parseArgs({ options: { operations: { type: 'string', default: '10000' } } });
const count = Number(flags.operations);
/** The contract's timeout, the lease's grace, and the clock skew. */
const LEASE_MS = 62_000;

await withOutlive({ concurrency: count }, async (outlive, { provider, configure }) => {
  let made = 0;
  const leasesEnd = Date.now() + LEASE_MS;
  async function propose() {
    const key = `k${made++}`;
    provider.plans.set(key, { afterCommit: () => new Promise(() => {}) });
    await outlive.api('operations', { action: 'reconciled-patient', key, params: { key } });
  }
  await load(outlive, propose, 64, 55, count);
  await until('every request to land', () => provider.effects.size === count);
  const { statuses } = await outlive.api('stats');
  const lastLeaseEnd = Date.parse((await outlive.api('operations?limit=1')).items[0].attempts[0].at) + LEASE_MS;
  await outlive.stop();

  // The replacement has the default concurrency, and starts only once every lease is over, so it meets them all at once.
  const next = configure({});
  await sleep(Math.max(leasesEnd, lastLeaseEnd) - Date.now());
  const began = Date.now();
  await next.add();
  await until('all to be confirmed', async () => (await next.api('stats')).statuses.confirmed === count, {
    timeoutMs: 300_000,
    everyMs: 250,
  });
  const duplicated = [...provider.effects.values()].filter((effects) => effects > 1).length;
  report({ orphaned: statuses.dispatched, secondsToSettle: round((Date.now() - began) / 1000), duplicated });
});
