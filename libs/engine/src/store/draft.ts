import {
  chain,
  NO_STREAM,
  streams,
  type Fact,
  type OperationFact,
  type Proposed,
  type Recorded,
  type Runtime,
  type Stamp,
  type Tip,
} from '@outlive/domain';
import type { Write } from '@outlive/journal';
import { advance, type Loaded } from './loaded.js';
import { seal, type OpenKey } from './sealing.js';

/** The writes of one append, in the order in which they are added. A journal may stop after any of them. */
export class Draft {
  readonly writes: Write[] = [];
  /** Each operation as it will stand once the draft is committed. */
  readonly operations = new Map<string, Loaded>();
  readonly at: number;

  constructor(private readonly runtime: Runtime) {
    this.at = runtime.now();
  }

  add(stream: string, tip: Tip, facts: readonly Fact[], actor: string): Tip {
    const stamp: Stamp = { at: this.at, actor, uuid: () => this.runtime.uuid() };
    let end = tip;
    for (const fact of facts) {
      const event = chain(stream, end, fact, stamp);
      const last = this.writes.at(-1);
      if (last?.stream === stream) last.events.push(event);
      else this.writes.push({ stream, expectedRevision: end.revision, events: [event] });
      end = { revision: event.revision, hash: event.hash };
    }
    return end;
  }

  begin(id: string, proposed: Proposed, actor: string, key?: OpenKey): Loaded {
    return this.record(id, null, proposed, actor, key);
  }

  extend(loaded: Loaded, facts: readonly OperationFact[], actor: string): Loaded {
    return facts.reduce((before, fact) => this.record(loaded.operation.id, before, fact, actor), loaded);
  }

  private record(id: string, before: Loaded | null, fact: OperationFact, actor: string, key = before?.key): Loaded {
    const stream = streams.operation(id);
    const stored = key ? { ...fact, payload: seal(fact.payload, key, stream) } : fact;
    const { revision, hash } = this.add(stream, before?.tip ?? NO_STREAM, [stored], actor);
    const payload = stored.payload && fact.payload;
    const event = { type: fact.type, data: fact.data, payload, revision, at: this.at, actor };
    const loaded = advance(id, before, event as Recorded<OperationFact>, hash ?? '', key);
    this.operations.set(id, loaded);
    return loaded;
  }
}
