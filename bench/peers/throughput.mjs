// Throughput, latency and footprint. Prints one JSON line a target.
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { round, withTarget, within } from './lib.mjs';
import { folderBytes, load, usage } from './measuring.mjs';
import { startProvider } from './provider.mjs';

const { values: flags } = parseArgs({
  options: {
    targets: { type: 'string', default: 'outlive,outlive-postgres,restate,dbos,temporal,bare' },
    seconds: { type: 'string', default: '10' },
    warmup: { type: 'string', default: '10' },
    clients: { type: 'string', default: '64' },
    port: { type: 'string', default: '41000' },
  },
});
const port = Number(flags.port);

async function measure(target, dir, provider) {
  const answered = [];
  const run = async () => {
    const key = randomUUID();
    await target.run(key);
    answered.push(key);
  };

  const began = performance.now();
  await target.start(provider.url, { port: port + 1, dir });
  await within(60_000, 'the first operation', run());
  const coldStartMs = round(performance.now() - began, 0);
  const { rssMb, pssMb } = usage();
  const bytesBefore = folderBytes(dir, target.notRetained);

  await load(target, run, Number(flags.clients), Number(flags.warmup));
  const many = await load(target, run, Number(flags.clients), Number(flags.seconds));
  const one = await load(target, run, 1, Number(flags.seconds));
  const folderGrowthPerOp = round((folderBytes(dir, target.notRetained) - bytesBefore) / answered.length, 0);

  await within(60_000, 'a repeated key', target.run(answered[0])); // Must add no effect.
  const duplicated = answered.filter((key) => provider.effects.get(key) > 1).length;
  const missing = answered.filter((key) => !provider.effects.has(key)).length;
  return { coldStartMs, idle: { rssMb, pssMb }, many, one, folderGrowthPerOp, duplicated, missing };
}

for (const name of flags.targets.split(',')) {
  const provider = await startProvider(port);
  try {
    await withTarget(name, async (target, dir) => {
      const result = await measure(target, dir, provider);
      console.log(JSON.stringify({ target: name, node: process.version, settings: target.settings, ...result }));
    });
  } catch (error) {
    console.log(JSON.stringify({ target: name, error: error.message }));
    process.exitCode = 1;
  } finally {
    provider.stop();
  }
}
process.exit();
