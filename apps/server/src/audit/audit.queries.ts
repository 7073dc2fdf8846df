import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { requireAction } from '@outlive/access';
import { describeOperation, describeWorkEvent, ProvDocument, type ProvJson } from '@outlive/audit';
import type { ActionDefinition } from '@outlive/config';
import {
  mayUse,
  Refusal,
  streams,
  type DataKeyFact,
  type OperationFact,
  type Principal,
  type WorkFact,
} from '@outlive/domain';
import { Engine, loadCharter, sleep } from '@outlive/engine';

/** What a restored journal may have forgotten is marked first, as for any other reading of the operation. */
async function describe({ store, catalogue, reader }: Engine, document: ProvDocument, id: string): Promise<void> {
  await reader.find(id);
  const events = await store.read<OperationFact>(streams.operation(id));
  const actions = new Map<string, ActionDefinition>();
  for (const { data } of events) {
    const hash = 'actionHash' in data ? data.actionHash : undefined;
    if (hash !== undefined) actions.set(hash, (await catalogue.byHash(hash)).action.definition);
  }
  const key = events[0]?.key;
  const end = key?.isErased ? await store.readOne<DataKeyFact>(streams.dataKey(key.id)) : undefined;
  const erasure = end?.type === 'erased' ? { ...end, id: end.data.erasure } : null;
  describeOperation(document, { id, events, actions, erasure });
}

export class GetProvenance extends Query<ProvJson> {
  constructor(
    readonly principal: Principal,
    readonly id: string,
  ) {
    super();
  }
}

@QueryHandler(GetProvenance)
export class GetProvenanceHandler implements IQueryHandler<GetProvenance> {
  constructor(private readonly engine: Engine) {}

  async execute({ principal, id }: GetProvenance): Promise<ProvJson> {
    const { engine } = this;
    requireAction(principal, (await engine.store.load(id)).operation.proposal.action);
    const document = new ProvDocument(engine.config.namespace);
    await describe(engine, document, id);
    return document.json;
  }
}

/** `limit` of the work's events, oldest first, with the operations that they attach. */
export class GetWorkProvenance extends Query<{ document: ProvJson; cursor: string | null }> {
  constructor(
    readonly principal: Principal,
    readonly id: string,
    readonly limit: number,
    readonly cursor = '0',
  ) {
    super();
  }
}

@QueryHandler(GetWorkProvenance)
export class GetWorkProvenanceHandler implements IQueryHandler<GetWorkProvenance> {
  constructor(private readonly engine: Engine) {}

  async execute({
    principal,
    id,
    limit,
    cursor,
  }: GetWorkProvenance): Promise<{ document: ProvJson; cursor: string | null }> {
    const { engine } = this;
    const { store } = engine;
    if (!/^\d{1,9}$/.test(cursor))
      throw new Refusal('invalid_request', 'cursor is not from this list. Start again without it.');
    await loadCharter(store, id);
    const events = await store.read<WorkFact>(streams.work(id), { from: Number(cursor), limit: limit + 1 });
    const document = new ProvDocument(engine.config.namespace);
    for (const event of events.slice(0, limit)) {
      if (event.type === 'attached') {
        const { operation } = await store.load(event.data.operation);
        if (!mayUse(principal, operation.proposal.action)) continue;
        await describe(engine, document, operation.id);
        // Reads of a local journal never wait, so a long page would otherwise hold up every other request.
        if (event.revision % 10 === 0) await sleep(engine.runtime, 0);
      }
      describeWorkEvent(document, id, event);
    }
    return { document: document.json, cursor: events[limit] ? String(events[limit].revision) : null };
  }
}
