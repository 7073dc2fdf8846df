// The cost of a step on work with a short and a long history, and of `outlive check` over many open operations.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { round, url } from './peers/lib.mjs';
import { load } from './peers/measuring.mjs';
import { BIN, HEADERS } from './peers/outlive.mjs';
import { medianMs, report, withOutlive } from './scene.mjs';

const options = { settled: { type: 'string', default: '200,20000' }, open: { type: 'string', default: '100000' } };
const { values: flags } = parseArgs({ options });
const PEAK_MEMORY = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';

await withOutlive({ forgetEffects: true }, async (outlive) => {
  const definition = { model: 'm1' };
  const sizes = flags.settled.split(',').map(Number);
  const step = (size) => outlive.run(randomUUID(), 'effect', { work: `w${size}`, lease: 1 });
  for (const size of sizes) {
    const body = JSON.stringify({ objective: 'Measure', definition });
    await fetch(url(outlive.newest.port, `/v1/work/w${size}`), { method: 'PUT', headers: HEADERS, body });
    await outlive.api(`work/w${size}/claim`, { holder: 'h', definition, ttl: '1h' });
    await load(outlive, () => step(size), 16, 3600, size);
  }
  for (const size of sizes) {
    report({
      settled: size,
      proposalMs: await medianMs(() => step(size)),
      handoffMs: await medianMs(() => outlive.api(`work/w${size}`)),
    });
  }

  const ask = (key) => outlive.api('operations', { action: 'asked', key, params: { key } });
  await load(outlive, () => ask(randomUUID()), 64, 3600, Number(flags.open));
  const began = performance.now();
  const said = execFileSync(process.execPath, ['--import', PEAK_MEMORY, BIN, 'check', '--config', outlive.file], {
    encoding: 'utf8',
  });
  const [summary, peakKb] = said.trim().split('\n').slice(-2);
  report({ check: summary, seconds: round((performance.now() - began) / 1000), peakRssMb: round(peakKb / 1024, 0) });
});
