// Fills one SQLite journal through the API, and measures at each size. It doubles as the test that memory stays flat.
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { round } from './peers/lib.mjs';
import { folderBytes, load } from './peers/measuring.mjs';
import { medianMs, report, withOutlive } from './scene.mjs';

const { values: flags } = parseArgs({ options: { sizes: { type: 'string', default: '10000,100000,1000000' } } });
const STRETCH_SECONDS = 30;

function queries({ id, key, createdAt }) {
  return {
    lists: [
      'operations',
      'operations?status=confirmed',
      'operations?action=effect&status=denied',
      'operations?next=await_person&order=oldest',
      `operations?key=${key}`,
      `operations?subject=thing/${key}`,
      `operations?providerId=${key}`,
      'operations?context.runId=first',
      `operations?to=${createdAt}`,
    ],
    pages: [
      'stats?bucket=minute&buckets=60',
      `operations/${id}`,
      `operations/${id}/events`,
      `operations/${id}/permissions`,
      'work',
      'actions',
    ],
  };
}

await withOutlive({ forgetEffects: true }, async (outlive, { dir }) => {
  const key = randomUUID();
  const first = await outlive.api('operations?wait=30', {
    action: 'effect',
    key,
    params: { key },
    context: { runId: 'first' },
  });
  for (let n = 0; n < 30; n++)
    await outlive.api('operations', { action: 'asked', key: `asked-${n}`, params: { key: `asked-${n}` } });
  const began = performance.now();
  let stored = 0;
  async function stretch(seconds, most) {
    const { ops, opsPerSec, cpuMsPerOp, pssMb, errors } = await load(
      outlive,
      () => outlive.run(randomUUID()),
      64,
      seconds,
      most,
    );
    stored += ops;
    return { stored, seconds: round((performance.now() - began) / 1000, 0), opsPerSec, cpuMsPerOp, pssMb, errors };
  }

  for (const size of flags.sizes.split(',').map(Number)) {
    while (stored < size) report(await stretch(STRETCH_SECONDS, size - stored));
    const milliseconds = {};
    for (const path of Object.values(queries(first)).flat())
      milliseconds[path.replace(key, 'KEY').replace(first.id, 'ID')] = await medianMs(() => outlive.api(path));
    // Stopping folds the write-ahead logs into their files.
    await outlive.stop('SIGTERM');
    const bytesPerOp = round(folderBytes(dir) / stored, 0);
    const starting = performance.now();
    await outlive.add();
    await outlive.catchUp();
    report({ size, bytesPerOp, startUpMs: round(performance.now() - starting, 0), milliseconds });
  }
});
