import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { Runtime } from '@outlive/domain';
import type { Outcome } from '../transport.js';
import { causeOf, type Invocation, type Report, sharedClock, type ThreadData } from './messages.js';

const LOAD_TIME = 30_000;

interface Pending {
  /** From now on the module may have been called. */
  isPosted: boolean;
  settle(outcome: Outcome): void;
}

/** One loaded copy of a user's module. In a thread of its own, an endless loop or a stray error cannot stop the server. */
export class ModuleThread {
  /** The module's routes. Rejects with the cause if it cannot be loaded. */
  readonly loaded: Promise<string[]>;
  /** It takes no new calls, and ends with its last. */
  isRetired = false;
  private readonly worker: Worker;
  private readonly pending = new Map<number, Pending>();
  private calls = 0;

  constructor(
    readonly data: ThreadData,
    private readonly runtime: Runtime,
  ) {
    // A worker needs built code, even when its caller is not.
    const entry = createRequire(import.meta.url).resolve('#module-thread');
    const worker = (this.worker = new Worker(entry, { workerData: data, execArgv: [], stdout: true }));
    // Standard output is for Outlive's own JSON.
    worker.stdout.on('data', (chunk: Buffer) => process.stderr.write(chunk));

    let cause: string | undefined;
    const cancelTimer = runtime.after(LOAD_TIME, () => {
      cause = `it took over ${LOAD_TIME / 1000} s to load`;
      void this.end();
    });
    this.loaded = new Promise((resolve, reject) => {
      worker.on('message', (report: Report) => {
        if ('outcome' in report) return this.pending.get(report.id)?.settle(report.outcome);
        cancelTimer();
        resolve(report.routes);
      });
      worker.on('error', (error) => {
        this.isRetired = true;
        cause = causeOf(error);
      });
      worker.on('exit', () => {
        this.isRetired = true;
        cancelTimer();
        cause ??= 'its thread ended';
        reject(new Error(cause));
        for (const call of this.pending.values()) call.settle(cutShort(call, cause));
      });
    });
    this.loaded.catch(() => {});
  }

  call(route: string, body: string, deadline: number): Promise<Outcome> {
    // Read in this order, a stall between the two clocks can only bring the deadline forward.
    const now = sharedClock();
    const timeLeft = deadline - this.runtime.monotonic();
    const invocation: Invocation = { id: this.calls++, route, body, deadline: now + timeLeft };
    return new Promise((resolve) => {
      const call: Pending = {
        isPosted: false,
        settle: (outcome) => {
          cancelTimer();
          this.pending.delete(invocation.id);
          resolve(outcome);
          if (this.isRetired) this.retire();
        },
      };
      const cancelTimer = this.runtime.after(Math.ceil(timeLeft), () => {
        // Ending the thread is the only way to stop a call that hangs.
        if (call.isPosted) this.isRetired = true;
        call.settle(cutShort(call, 'the time ran out'));
      });
      this.pending.set(invocation.id, call);
      const post = (): void => {
        if (!this.pending.has(invocation.id)) return;
        call.isPosted = true;
        this.worker.postMessage(invocation);
      };
      this.loaded.then(post, () => {});
    });
  }

  retire(): void {
    this.isRetired = true;
    if (this.pending.size === 0) void this.end();
  }

  async end(): Promise<void> {
    this.isRetired = true;
    await this.worker.terminate();
  }
}

const cutShort = ({ isPosted }: Pending, cause: string): Outcome =>
  isPosted
    ? { kind: 'unanswered', detail: `The module gave no answer: ${cause}.` }
    : { kind: 'unwritten', unreachable: true, detail: `The module was not loaded: ${cause}.` };
