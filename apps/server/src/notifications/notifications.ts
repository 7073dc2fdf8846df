import type { Engine } from '@outlive/engine';
import type { Notifier } from './notifier.js';

/** A notifier for each endpoint in the configuration. With none, their code is not loaded. */
export class Notifications {
  readonly notifiers: Notifier[] = [];

  constructor(private readonly engine: Engine) {}

  async start(): Promise<void> {
    for (const [name, endpoint] of this.engine.config.notifications) {
      const { Notifier } = await import('./notifier.js');
      const notifier = new Notifier(this.engine, name, endpoint);
      this.notifiers.push(notifier);
      await notifier.start();
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.notifiers.map((notifier) => notifier.stop()));
  }
}
