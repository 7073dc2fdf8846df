// Load, and what it costs the processes under it. Linux only: it reads /proc.
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { quantile, round, within } from './lib.mjs';

function proc(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return ''; // The process has gone.
  }
}
const field = (text, name) => Number(text.match(new RegExp(`^${name}:\\s+(\\d+)`, 'm'))?.[1] ?? 0);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** Totals over every descendant of the driver. */
export function usage() {
  const all = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => ({ pid: Number(pid), stat: proc(`${pid}/stat`).split(') ').at(-1).split(' ').map(Number) }));
  const below = (pid) => all.filter((p) => p.stat[1] === pid).flatMap((p) => [p, ...below(p.pid)]);
  const engine = below(process.pid).map((p) => ({ ...p, memory: proc(`${p.pid}/smaps_rollup`) }));
  return {
    processes: engine.length,
    rssMb: round(sum(engine, (p) => field(p.memory, 'Rss')) / 1024, 0),
    pssMb: round(sum(engine, (p) => field(p.memory, 'Pss')) / 1024, 0),
    cpuMs: sum(engine, (p) => 10 * sum(p.stat.slice(11, 15), Number)),
  };
}

export function folderBytes(dir, skip) {
  const names = readdirSync(dir, { recursive: true }).filter((name) => !skip?.test(name));
  return sum(names, (name) => statSync(join(dir, name), { throwIfNoEntry: false })?.size ?? 0);
}

/** A closed loop: each client sends its next key when the last one is answered. */
export async function load(target, run, clients, seconds, maxOps = Infinity) {
  const latencies = [];
  const counters = await target.counters?.();
  const before = usage();
  const [from, began] = [Date.now(), performance.now()];
  let [started, errors] = [0, 0];
  const client = async () => {
    while (performance.now() - began < seconds * 1000 && started++ < maxOps) {
      const sent = performance.now();
      try {
        await run();
        latencies.push(performance.now() - sent);
      } catch (error) {
        if (errors++ === 0) console.error(error.message);
      }
    }
  };
  await within((seconds + 60) * 1000, 'the load to drain', Promise.all(Array.from({ length: clients }, client)));
  // Work that a target does after it has answered counts too.
  await target.catchUp?.();
  const elapsedMs = performance.now() - began;
  const after = usage();
  const counted = (await target.counters?.()) ?? {};
  const ops = latencies.sort((a, b) => a - b).length;
  return {
    clients,
    ops,
    errors,
    opsPerSec: round((ops * 1000) / elapsedMs),
    p50Ms: round(quantile(latencies, 0.5) ?? NaN, 2),
    p99Ms: round(quantile(latencies, 0.99) ?? NaN, 2),
    cpuMsPerOp: round((after.cpuMs - before.cpuMs) / ops, 2),
    ...Object.fromEntries(
      Object.keys(counted).map((name) => [`${name}PerOp`, round((counted[name] - counters[name]) / ops)]),
    ),
    processes: after.processes,
    rssMb: after.rssMb,
    pssMb: after.pssMb,
    loadAverage: round(loadavg()[0]),
    window: [from, from + Math.round(elapsedMs)],
  };
}
