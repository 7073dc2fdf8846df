import { Controller, Get } from '@nestjs/common';
import { Refusal } from '@outlive/domain';
import { Engine } from '@outlive/engine';
import { Gate, Open } from '../http/gate.js';
import { LIMITS } from '../limits.js';
import { Documented } from '../openapi/documented.js';
import { named, record, string } from '../openapi/schema.js';

const healthSchema = named('Health', record({ status: string }));

@Controller()
export class HealthController {
  /** Shared by all who ask meanwhile: this route needs no key, so it must not let anyone queue work. */
  private probe: Promise<boolean> | null = null;

  constructor(
    private readonly engine: Engine,
    private readonly gate: Gate,
  ) {}

  @Get('healthz')
  @Open()
  @Documented({ id: 'getHealth', summary: 'Whether the process is alive', answers: { 200: ['It is.', healthSchema] } })
  health(): { status: string } {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Open()
  @Documented({
    id: 'getReadiness',
    summary: 'Whether it takes requests',
    answers: { 200: ['It serves, and the journal answers.', healthSchema] },
    refusals: ['unavailable'],
  })
  async readiness(): Promise<{ status: string }> {
    if (this.gate.isShut) throw new Refusal('unavailable', 'This server is starting or stopping.');
    this.probe ??= this.journalAnswers().finally(() => (this.probe = null));
    if (!(await this.probe)) throw new Refusal('unavailable', 'The journal does not answer.');
    return { status: 'ready' };
  }

  private journalAnswers(): Promise<boolean> {
    const { store, runtime } = this.engine;
    return new Promise((resolve) => {
      const cancel = runtime.after(LIMITS.probeTime, () => resolve(false));
      store.journal
        .head()
        .finally(cancel)
        .then(
          () => resolve(true),
          () => resolve(false),
        );
    });
  }
}
