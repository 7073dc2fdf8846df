import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { standing } from '@outlive/domain';
import { Engine } from '../engine.js';
import { guardRestore } from '../process/evidence.js';
import { sleep } from '../runtime.js';
import { reconcile } from './intervene.js';

/** A webhook often outruns the answer to the request that caused it. */
const WAIT_FOR_ANSWER = { times: 30, ms: 100 };

/** A provider says that something has happened to an operation. Only a lookup tells what. */
export class LookNow extends Command<void> {
  constructor(
    readonly provider: string,
    readonly id: string,
  ) {
    super();
  }
}

@CommandHandler(LookNow)
export class LookNowHandler implements ICommandHandler<LookNow> {
  constructor(private readonly engine: Engine) {}

  async execute({ provider, id }: LookNow): Promise<void> {
    const { engine } = this;
    let loaded = await engine.store.find(id);
    if (loaded?.operation.proposal.provider !== provider) return;
    for (let i = 0; i < WAIT_FOR_ANSWER.times && standing(loaded.operation).status === 'dispatched'; i++) {
      await sleep(engine.runtime, WAIT_FOR_ANSWER.ms);
      loaded = await engine.store.load(id);
    }
    // Nothing else would ever look at a confirmed operation, so after a failed lookup the provider must tell again.
    await reconcile(engine, await guardRestore(engine, loaded));
  }
}
