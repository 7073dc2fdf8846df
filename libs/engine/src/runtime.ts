import { randomUUID } from 'node:crypto';
import type { Runtime } from '@outlive/domain';

export const systemRuntime: Runtime = {
  now: Date.now,
  monotonic: () => performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
  random: Math.random,
  uuid: randomUUID,
};

export const sleep = (runtime: Runtime, ms: number): Promise<void> => new Promise((done) => runtime.after(ms, done));
