import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

/** Room for new objects. With less, too many of them outlive two collections; more is only memory. */
const YOUNG_BYTES = 32 * 2 ** 20;

/**
 * Left alone under load, V8 lets the heap grow to many times what is in use. Whoever sizes it themselves is obeyed. The young
 * generation's limit cannot be set once Node runs, so its growth is stopped there, and allowed again when V8 has shrunk it.
 */
export function keepHeapSmall(): void {
  const flags = `${process.execArgv.join()} ${process.env.NODE_OPTIONS}`.replaceAll('_', '-');
  if (/semi-space|heap-growing/.test(flags)) return;
  setFlagsFromString('--heap-growing-percent=60');
  // A busy start teaches V8 to allocate an operation's objects as old ones, which keep all that they point to alive.
  // Up to five times as much is then promoted, at about 7% of an operation's CPU.
  setFlagsFromString('--no-allocation-site-pretenuring');
  let factor = 0;
  const growBy = (wanted: number): void => {
    if (wanted !== factor) setFlagsFromString(`--semi-space-growth-factor=${(factor = wanted)}`);
  };
  growBy(1);
  new PerformanceObserver(() => growBy(youngCapacity() < YOUNG_BYTES * 0.75 ? 2 : 1)).observe({ entryTypes: ['gc'] });
}

function youngCapacity(): number {
  const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
  return young ? young.space_used_size + young.space_available_size : Infinity;
}
