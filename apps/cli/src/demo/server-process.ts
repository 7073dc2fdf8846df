import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));

/** `outlive serve` as a process of its own, so that it can really be killed. */
export class ServerProcess {
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;
  /** Its address, once it serves. */
  readonly ready: Promise<string>;

  constructor(configFile: string) {
    const child = spawn(process.execPath, [MAIN, 'serve', '--config', configFile], {
      stdio: ['ignore', 'pipe', 'pipe'],
      env: { ...process.env, OUTLIVE_LOG_LEVEL: 'info' },
    });
    this.child = child;
    this.exited = once(child, 'exit');
    this.ready = new Promise((resolve, reject) => {
      createInterface({ input: child.stdout }).on('line', (line) => {
        if (line.includes('"msg":"listening"')) resolve((JSON.parse(line) as { url: string }).url);
      });
      text(child.stderr).then((said) => reject(new Error(`The demo's server did not start. ${said.trim()}`)), reject);
    });
  }

  get pid(): number {
    return this.child.pid ?? 0;
  }

  async kill(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.exited;
  }
}
