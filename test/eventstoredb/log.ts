// What a cluster stores, and the server's rules for appending to it.
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';

export interface Proposed {
  id: string;
  type: string;
  contentType: string;
  data: Buffer;
  metadata: Buffer;
}

export interface LogRecord extends Proposed {
  stream: string;
  revision: number;
  /** In the log. */
  index: number;
  position: bigint;
  created: number;
}

interface Stream {
  records: LogRecord[];
  /** Reads of the stream leave out earlier revisions; `$all` does not. */
  hiddenBefore: number;
  isTombstoned: boolean;
}

export type Verdict =
  { kind: 'written' | 'repeated'; last: LogRecord } | { kind: 'conflict'; head: number } | { kind: 'tombstoned' };

export const foreignEvent = (type = 'happened'): Proposed => ({
  id: randomUUID(),
  type,
  contentType: 'application/json',
  data: Buffer.from('{}'),
  metadata: Buffer.alloc(0),
});

export class Log extends EventEmitter {
  readonly records: LogRecord[] = [];
  /** How many records a majority has. Only those can be read, or are acknowledged. */
  replicated = 0;
  clock = () => Date.now();
  /** Early on, positions gain a digit and then pass what a double can hold. */
  end = 9_000n;
  private readonly streams = new Map<string, Stream>();
  private isHeld = false;

  constructor() {
    super();
    this.setMaxListeners(0);
    this.add('$user-admin', [foreignEvent('$UserCreated')]);
  }

  stream(name: string): Stream {
    if (!this.streams.has(name)) this.streams.set(name, { records: [], hiddenBefore: 0, isTombstoned: false });
    return this.streams.get(name)!;
  }

  /** `expected` is -1 for `no_stream`. */
  append(name: string, expected: number, events: Proposed[]): Verdict {
    const { records, hiddenBefore, isTombstoned } = this.stream(name);
    if (isTombstoned) return { kind: 'tombstoned' };
    const head = records.length - 1;
    const startsAgain = expected === -1 && hiddenBefore === records.length;
    if (expected === head || startsAgain) return { kind: 'written', last: this.add(name, events) };
    const isRepeat = expected < head && events.every(({ id }, n) => records[expected + 1 + n]?.id === id);
    return isRepeat ? { kind: 'repeated', last: records[expected + events.length]! } : { kind: 'conflict', head };
  }

  /** Without any check, as another program or the server itself would write. */
  add(stream: string, events: Proposed[] = [foreignEvent()]): LogRecord {
    const { records } = this.stream(stream);
    for (const event of events) {
      const place = { stream, revision: records.length, index: this.records.length, position: this.end };
      const record = { ...event, ...place, created: this.clock() };
      records.push(record);
      this.records.push(record);
      this.end += BigInt(101 + event.data.length + event.metadata.length) + (record.index === 4 ? 2n ** 53n : 0n);
    }
    this.replicate();
    return records.at(-1)!;
  }

  /** Nothing more is replicated until the returned function is called. */
  holdReplication(): () => void {
    this.isHeld = true;
    return () => {
      this.isHeld = false;
      this.replicate();
    };
  }

  /** As `$tb` or `$maxCount` would. By default the whole stream, which is a soft delete. */
  hide(name: string, before = this.stream(name).records.length): void {
    this.stream(name).hiddenBefore = before;
    this.add(`$$${name}`, [foreignEvent('$metadata')]);
  }

  tombstone(name: string): void {
    this.add(name, [foreignEvent('$streamDeleted')]);
    this.stream(name).isTombstoned = true;
  }

  /** Goes back to when the log had so many records. */
  restore(length: number): void {
    this.end = this.records[length]!.position;
    for (const { stream } of this.records.splice(length)) this.stream(stream).records.pop();
    this.replicate();
  }

  private replicate(): void {
    if (this.isHeld) return;
    this.replicated = this.records.length;
    this.emit('replicated');
  }
}
