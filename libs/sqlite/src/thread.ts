import { createRequire } from 'node:module';
import { parentPort, Worker } from 'node:worker_threads';
import { explain } from './errors.js';

type Methods<Api> = Record<keyof Api, (...args: never[]) => unknown>;
type Call = [method: string, args: unknown[]];
type Reply = [error: string | null, result: unknown];

/** Calls the methods of an object that lives in a worker, in order. A worker that died is replaced at the next call. */
export class Thread<Api extends Methods<Api>> {
  private worker: Worker | null = null;
  private readonly waiting: ((reply: Reply) => void)[] = [];
  private stopped = false;

  /** `entry` is a name under `imports` in package.json: a worker needs built code, even when its caller is not. */
  constructor(
    private readonly entry: string,
    private readonly workerData: unknown,
  ) {}

  call<Name extends keyof Api & string>(method: Name, ...args: Parameters<Api[Name]>): Promise<ReturnType<Api[Name]>> {
    return new Promise((resolve, reject) => {
      if (this.stopped) throw new Error('the database is closed');
      const worker = (this.worker ??= this.spawn());
      worker.postMessage([method, args] satisfies Call);
      if (this.waiting.length === 0) worker.ref();
      this.waiting.push(([error, result]) =>
        error === null ? resolve(result as ReturnType<Api[Name]>) : reject(new Error(error)),
      );
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.worker?.terminate();
  }

  private spawn(): Worker {
    const worker = new Worker(createRequire(import.meta.url).resolve(this.entry), {
      workerData: this.workerData,
      execArgv: [],
      // Nothing lives long there, and a young generation of the default size would only hold on to memory.
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
    let cause = 'the database thread stopped';
    worker.on('message', (reply: Reply) => {
      this.waiting.shift()?.(reply);
      if (this.waiting.length === 0 && !this.stopped) worker.unref();
    });
    worker.on('error', (error: Error) => (cause = error.message));
    worker.on('exit', () => {
      this.worker = null;
      for (const settle of this.waiting.splice(0)) settle([cause, null]);
    });
    return worker;
  }
}

/** The worker's side of a `Thread`. */
export function answerCalls<Api extends Methods<Api>>(api: Api): void {
  const port = parentPort!;
  port.on('message', ([method, args]: Call) => {
    try {
      port.postMessage([null, api[method as keyof Api](...(args as never[]))] satisfies Reply);
    } catch (error) {
      port.postMessage([explain(error), null] satisfies Reply);
    }
  });
}
