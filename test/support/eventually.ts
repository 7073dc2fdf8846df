import { setTimeout as sleep } from 'node:timers/promises';

export { sleep };

/** Far longer than anything should take, so that a busy machine fails no test. */
export const PATIENCE = 90_000;

/** The first truthy value of `probe`. `what` completes "Waited in vain for …". */
export async function eventually<T>(what: string | (() => string), probe: () => T | Promise<T>, ms = PATIENCE) {
  for (const end = Date.now() + ms; Date.now() < end; await sleep(50)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Waited in vain for ${typeof what === 'function' ? what() : what}`);
}
