import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { ServerProcess } from './server-process.js';

export const freshKey = (): string => randomBytes(24).toString('hex');

/** A folder and a server that last as long as this process. */
export class Stage {
  readonly folder = mkdtempSync(join(tmpdir(), 'outlive-demo-'));
  private readonly configFile = join(this.folder, 'outlive.yaml');
  private server: ServerProcess | undefined;

  constructor() {
    // On `exit`, so that a Ctrl-C or a closed pipe leaves nothing behind either.
    process.on('exit', () => {
      void this.server?.kill();
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
    });
    for (const signal of ['SIGINT', 'SIGTERM'] as const)
      process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }

  configure(yaml: string): void {
    writeFileSync(this.configFile, yaml, { mode: 0o600 });
  }

  serve(): ServerProcess {
    return (this.server = new ServerProcess(this.configFile));
  }
}
