import {
  decode,
  isOperationId,
  NewerFormat,
  Refusal,
  streams,
  type Fact,
  type JsonObject,
  type OperationFact,
  type Recorded,
  type Runtime,
  type StoredEvent,
} from '@outlive/domain';
import { JournalUnavailable, type Journal, type KeyStore, type ReadOptions } from '@outlive/journal';
import { Subject } from 'rxjs';
import { sleep } from '../runtime.js';
import { DataKeys } from './data-keys.js';
import { Draft } from './draft.js';
import { advance, type Loaded } from './loaded.js';
import { sealedOf, unseal, type OpenKey } from './sealing.js';

/** Of an append whose outcome is unknown. */
const MAX_REPEATS = 4;
/** Of a decision that keeps losing the race for a stream. */
const MAX_DECISIONS = 40;

/** What a round of `Store.decide` returns when another writer came first. */
export const CONFLICT = Symbol('conflict');

/** `key` is set from the first encrypted payload on. */
export type Entry<F extends Fact> = Recorded<F> & { id: string; hash: string; key?: OpenKey };

export type Written = Pick<Draft, 'writes' | 'operations'>;

const unavailable = (cause: string): Refusal =>
  new Refusal(
    'unavailable',
    `The journal is not available: ${cause.replace(/\.$/, '')}. Repeating the same call is safe.`,
  );

/** Decisions are returned by the domain; here a refusal becomes a throw. */
export function accepted<T>(decision: T | Refusal): T {
  if (decision instanceof Refusal) throw decision;
  return decision;
}

/** The journal in the engine's terms: facts and operations instead of stored events. */
export class Store {
  /** Every operation that this process has just changed. It is for wake-ups, and nothing durable hangs on it. */
  readonly committed = new Subject<Loaded>();
  readonly keys: DataKeys;
  /** The same commits, event by event. */
  readonly written = new Subject<Written>();

  constructor(
    readonly journal: Journal,
    private readonly runtime: Runtime,
    keys?: KeyStore,
  ) {
    this.keys = new DataKeys(this, keys);
  }

  /** Null also when it is encrypted and its key is gone. `key` spares asking for one that has just been opened. */
  async payloadOf(event: StoredEvent, key?: OpenKey): Promise<JsonObject | null> {
    const sealed = sealedOf(event);
    if (sealed) return unseal(sealed, key ?? (await this.keys.open(sealed.$sealed.key)), event.stream);
    return event.payload === null ? null : (JSON.parse(event.payload) as JsonObject);
  }

  async readStored(stream: string, options?: ReadOptions): Promise<StoredEvent[]> {
    try {
      return await this.journal.read(stream, options);
    } catch (error) {
      throw error instanceof JournalUnavailable ? unavailable(error.message) : error;
    }
  }

  async read<F extends Fact>(stream: string, options?: ReadOptions): Promise<Entry<F>[]> {
    const entries: Entry<F>[] = [];
    let key: OpenKey | undefined;
    for (const event of await this.readStored(stream, options)) {
      try {
        const sealed = key ? null : sealedOf(event);
        if (sealed) key = await this.keys.open(sealed.$sealed.key);
        const payload = event.payload === null ? null : await this.payloadOf(event, key);
        entries.push(Object.assign(decode<F>(event), { payload, id: event.id, hash: event.hash, key }));
      } catch (error) {
        throw error instanceof NewerFormat ? new Refusal('unavailable', error.message) : error;
      }
    }
    return entries;
  }

  /** The event at `revision`, or else the stream's last. */
  async readOne<F extends Fact>(stream: string, revision?: number): Promise<Entry<F> | undefined> {
    return (await this.read<F>(stream, { from: revision, backwards: revision === undefined, limit: 1 }))[0];
  }

  /** With `until`, the operation as it stood at that time. */
  async find(id: string, until = Infinity): Promise<Loaded | null> {
    if (!isOperationId(id)) return null;
    let loaded: Loaded | null = null;
    for (const event of await this.read<OperationFact>(streams.operation(id))) {
      if (event.at > until) break;
      loaded = advance(id, loaded, event, event.hash, event.key);
    }
    return loaded;
  }

  async load(id: string): Promise<Loaded> {
    const loaded = await this.find(id);
    if (loaded) return loaded;
    throw new Refusal('not_found', `There is no operation ${id.slice(0, 64)}.`);
  }

  draft(): Draft {
    return new Draft(this.runtime);
  }

  /** False when another writer came first. Some of the writes may then have happened. */
  async commit(draft: Draft): Promise<boolean> {
    if (draft.writes.length === 0) return true;
    for (let repeats = 0; ; repeats++) {
      const result = await this.journal.append(draft.writes);
      if (result.outcome === 'conflict') return false;
      if (result.outcome === 'appended') break;
      if (result.outcome === 'refused' && result.tooLarge) throw new Refusal('too_large', result.cause);
      // A read that finds nothing would prove nothing: only the identical append settles an unknown one.
      if (result.outcome === 'refused' || repeats === MAX_REPEATS) throw unavailable(result.cause);
      await sleep(this.runtime, 25 * 2 ** repeats);
    }
    this.written.next(draft);
    for (const loaded of draft.operations.values()) this.committed.next(loaded);
    return true;
  }

  /** Runs read, decide and commit again for as long as another writer comes first. */
  async decide<T>(round: (tries: number) => Promise<T | typeof CONFLICT>): Promise<T> {
    for (let tries = 0; tries < MAX_DECISIONS; tries++) {
      const result = await round(tries);
      if (result !== CONFLICT) return result;
      if (tries > 1) await sleep(this.runtime, this.runtime.random() * 2 * tries);
    }
    throw new Refusal('overloaded', 'Too many writers are changing the same thing at once. Repeat the call.');
  }

  /** One decision on one operation. Given as loaded, it is not read again unless it has moved. */
  transact(
    target: string | Loaded,
    actor: string,
    decide: (loaded: Loaded, now: number) => OperationFact[] | Refusal | Promise<OperationFact[] | Refusal>,
  ): Promise<Loaded> {
    const id = typeof target === 'string' ? target : target.operation.id;
    return this.decide(async (tries) => {
      const loaded = typeof target === 'string' || tries > 0 ? await this.load(id) : target;
      const facts = accepted(await decide(loaded, this.runtime.now()));
      const draft = this.draft();
      const changed = draft.extend(loaded, facts, actor);
      return (await this.commit(draft)) ? changed : CONFLICT;
    });
  }
}
