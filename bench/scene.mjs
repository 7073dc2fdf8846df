// Shared by the benchmarks of Outlive alone.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { quantile, round } from './peers/lib.mjs';
import { Outlive } from './peers/outlive.mjs';
import { startProvider } from './peers/provider.mjs';

const PORT = 41000;

export const report = (figures) => console.log(JSON.stringify(figures));

export const median = (values) =>
  quantile(
    values.toSorted((a, b) => a - b),
    0.5,
  );

export async function medianMs(request, tries = 41) {
  const times = [];
  for (let n = 0; n < tries; n++) {
    const began = performance.now();
    await request();
    times.push(performance.now() - began);
  }
  return round(median(times), 2);
}

/** A server on a fresh SQLite journal, beside the stub provider. `forgetEffects` keeps the driver small in long runs. */
export async function withOutlive({ forgetEffects, ...settings }, use) {
  const dir = mkdtempSync(join(tmpdir(), 'outlive-bench-'));
  const provider = await startProvider(PORT);
  if (forgetEffects) setInterval(() => provider.effects.clear(), 1000);
  const all = [];
  const configure = (more) => all[all.push(new Outlive(provider.url, { port: PORT + 1, dir, ...more })) - 1];
  try {
    const outlive = configure(settings);
    await outlive.add();
    await use(outlive, { dir, provider, configure });
  } finally {
    await Promise.all(all.map((outlive) => outlive.stop()));
    rmSync(dir, { recursive: true, force: true });
  }
  process.exit();
}
