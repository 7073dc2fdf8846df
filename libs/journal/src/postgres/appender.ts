import type { StoredEvent } from '@outlive/domain';
import { toText, type Database, type DatabaseFailure } from '@outlive/postgres';
import type { AppendResult, Write } from '../journal.js';
import { flawOf, sizeOf } from '../writes.js';

const MAX_WAITING_LISTS = 10_000;
const MAX_WAITING_CHARACTERS = 32 * 2 ** 20;
/** A group is closed once it is this large, so that no replica keeps the others waiting for long. */
const GROUP_CHARACTERS = 2 ** 20;
const MAX_INTEGER = 2 ** 31 - 1;

interface Waiting {
  writes: readonly Write[];
  characters: number;
  resolve: (result: AppendResult) => void;
}

interface Commit {
  /** The lists that met one, counted from 1. */
  conflicts: number[];
  written: number;
  head: string;
  /** The id of the event that was the last before it. */
  follows: string | null;
}

/** Is given the new events of a commit and the journal's head, or no events when they cannot be told apart. */
type Listener = (events: StoredEvent[], head: number, follows: string | null) => void;

const CALL = `CALL outlive_journal.append(${Array.from({ length: 18 }, (_, n) => `$${n + 1}`).join()})`;

/** An array of values that need no quoting, which the driver would quote one by one. */
const plain = (values: (string | number | null)[]): string => `{${values.map((value) => value ?? 'NULL').join()}}`;

function argumentsOf(group: Waiting[]): unknown[] {
  const writes = group.flatMap((list) => list.writes);
  const events = writes.flatMap((write) => write.events);
  const streams = new Map<string, number>();
  for (const { stream } of writes) if (!streams.has(stream)) streams.set(stream, streams.size + 1);
  let listEnd = 0;
  return [
    Array.from(streams.keys(), toText),
    plain(group.map((list) => (listEnd += list.writes.length))),
    plain(writes.map(({ stream }) => streams.get(stream)!)),
    plain(writes.map(({ expectedRevision }) => expectedRevision)),
    plain(writes.map((write) => write.events.length)),
    plain(writes.flatMap((write, index) => write.events.map(() => index + 1))),
    plain(events.map(({ revision }) => revision)),
    plain(events.map(({ id }) => id)),
    events.map(({ type }) => toText(type)),
    plain(events.map(({ version }) => version)),
    plain(events.map(({ at }) => at)),
    events.map(({ actor }) => toText(actor)),
    plain(events.map(({ hash }) => hash)),
    plain(events.map(({ previousHash }) => previousHash)),
    plain(events.map(({ payloadHash }) => payloadHash)),
    plain(events.map(({ salt }) => salt)),
    events.map(({ data }) => toText(data)),
    events.map(({ payload }) => payload && toText(payload)),
  ];
}

const overflows = ({ revision, version }: StoredEvent): boolean =>
  !Number.isInteger(revision) || Math.max(Math.abs(revision), Math.abs(version)) > MAX_INTEGER;

const overflowOf = (writes: readonly Write[]): string | null =>
  writes.some(({ events }) => events.some(overflows)) ? 'A revision or version is not a 32-bit integer.' : null;

/** Keeps one commit under way. Whatever is appended meanwhile waits, and shares the next. */
export class Appender {
  private waiting: Waiting[] = [];
  private characters = 0;
  private draining: Promise<void> | null = null;

  constructor(
    private readonly database: Database,
    private readonly onCommit: Listener,
  ) {}

  append(writes: readonly Write[]): Promise<AppendResult> {
    const full = this.waiting.length >= MAX_WAITING_LISTS || this.characters >= MAX_WAITING_CHARACTERS;
    const cause = full ? 'Too many appends are waiting for the journal.' : (flawOf(writes) ?? overflowOf(writes));
    if (cause) return Promise.resolve({ outcome: 'refused', cause });
    const characters = writes.reduce((sum, { events }) => sum + sizeOf(events), 0);
    this.characters += characters;
    this.draining ??= this.drain();
    return new Promise((resolve) => this.waiting.push({ writes, characters, resolve }));
  }

  async drained(): Promise<void> {
    await this.draining;
  }

  private async drain(): Promise<void> {
    do {
      // Not a delay: it only lets the rest of this turn of the event loop join in.
      await new Promise((resolve) => setImmediate(resolve));
      await this.commit(this.nextGroup());
    } while (this.waiting.length > 0);
    this.draining = null;
  }

  /** A repeat waits for the next group: it is recognised by what the table already holds. */
  private nextGroup(): Waiting[] {
    const ids = new Set<string>();
    let [count, characters] = [0, 0];
    for (const list of this.waiting) {
      if (characters >= GROUP_CHARACTERS || list.writes.some(({ events }) => ids.has(events[0]!.id))) break;
      for (const { events } of list.writes) for (const { id } of events) ids.add(id);
      characters += list.characters;
      count++;
    }
    this.characters -= characters;
    return this.waiting.splice(0, count);
  }

  private async commit(group: Waiting[]): Promise<void> {
    let commit: Commit;
    try {
      commit = (await this.database.query<Commit>(CALL, argumentsOf(group)))[0]!;
    } catch (error) {
      return this.fail(group, error as DatabaseFailure);
    }
    const conflicts = new Set(commit.conflicts);
    const events: StoredEvent[] = [];
    group.forEach(({ writes, resolve }, index) => {
      if (conflicts.has(index + 1)) return resolve({ outcome: 'conflict' });
      resolve({ outcome: 'appended' });
      for (const write of writes) for (const event of write.events) events.push(event);
    });
    this.onCommit(events.length === commit.written ? events : [], Number(commit.head), commit.follows);
  }

  private fail(group: Waiting[], { message, leftNoTrace, wasReached }: DatabaseFailure): void {
    const cause = `Cannot write the journal at ${this.database.address.name}: ${message}.`;
    for (const { resolve } of group) resolve({ outcome: leftNoTrace ? 'refused' : 'unknown', cause });
    if (wasReached) return;
    // Each group behind this one would wait out a timeout of its own.
    for (const { resolve } of this.waiting.splice(0)) resolve({ outcome: 'refused', cause });
    this.characters = 0;
  }
}
