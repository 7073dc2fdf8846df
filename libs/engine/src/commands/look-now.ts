import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { canLookUp, Refusal, standing } from '@outlive/domain';
import { Engine } from '../engine.js';
import { guardRestore, lookUp } from '../process/evidence.js';
import { sleep } from '../runtime.js';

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
    const guarded = await guardRestore(engine, loaded);
    const known = await engine.catalogue.recoveryOf(guarded.operation);
    // Erased params leave nothing to look up with.
    if (guarded.details.params === null || !canLookUp(guarded.operation, known.terms)) return;
    const { complete } = await engine.lanes.of(provider).within(() => lookUp(engine, guarded, known));
    // Nothing else would ever look at a confirmed operation, so the provider must tell again.
    if (!complete) throw new Refusal('unavailable', 'The lookup failed. Deliver this again later.');
  }
}
