import { Injectable } from '@nestjs/common';
import { requireRole } from '@outlive/access';
import { meaningOf, Refusal, STATUSES, type Principal } from '@outlive/domain';
import { Engine, restorePauseOf, sleep } from '@outlive/engine';
import { Projector } from '@outlive/views';

/** `escalated` comes first, so that what is marked is not read again. */
const OPEN = STATUSES.toReversed().filter((status) => ['wait', 'await_person'].includes(meaningOf(status).next));
/** Read side by side, so that their marks share commits. */
const AT_ONCE = 50;
const RETRY_AFTER = 1000;

/**
 * An operation that was open in a restored copy is marked whenever it is read or driven. This reads them all, so that
 * lists, counts and subjects show every one before an operator decides to go on.
 */
@Injectable()
export class RestoreSweep {
  private sweeping: { era: number; done: Promise<void> } | null = null;
  private stopped = false;

  constructor(
    private readonly engine: Engine,
    private readonly projector: Projector,
  ) {}

  /** Keeps trying in the background, since the views of a restored journal are usually being rebuilt. */
  async start(): Promise<void> {
    const { access, log, runtime } = this.engine;
    while (!this.stopped) {
      try {
        const current = await access.current();
        const pause = restorePauseOf(current);
        if (!pause) return;
        await this.sweep(current.era);
        return log.warn(
          { pause: pause.id },
          'the journal is a restored copy: nothing is sent until this pause is lifted',
        );
      } catch (error) {
        log.debug({ err: error }, 'the open operations of a restored journal are not all marked yet');
        await sleep(runtime, RETRY_AFTER);
      }
    }
  }

  stop(): void {
    this.stopped = true;
  }

  async beforeLifting(principal: Principal, pause: string): Promise<void> {
    requireRole(principal, 'operator');
    const { pauses, era } = await this.engine.access.current();
    if (pauses.get(pause)?.restore) await this.sweep(era);
  }

  private sweep(era: number): Promise<void> {
    if (this.sweeping?.era === era) return this.sweeping.done;
    const done = this.markAll().catch((error: Error) => {
      this.sweeping = null;
      throw error instanceof Refusal ? error : new Refusal('unavailable', `The views cannot be read: ${error.message}`);
    });
    this.sweeping = { era, done };
    return done;
  }

  private async markAll(): Promise<void> {
    const { engine, projector } = this;
    await projector.caughtUp();
    for (const status of OPEN) {
      let before: number | null = null;
      for (let page; (page = await projector.views.find({ status }, before, AT_ONCE)).length > 0;) {
        if (this.stopped) throw new Refusal('unavailable', 'The server is shutting down.');
        await Promise.all(page.map(({ id }) => engine.reader.find(id)));
        before = page.at(-1)!.seq;
      }
    }
  }
}
