import { SetupError, type StoredEvent } from '@outlive/domain';
import { Thread } from '@outlive/sqlite';
import type { AppendResult, Write } from '../journal.js';
import { flawOf, sizeOf } from '../writes.js';
import { pack } from './packing.js';
import type { Failure, Writer } from './writer.js';

const MAX_WAITING_LISTS = 10_000;
const MAX_WAITING_CHARACTERS = 32 * 2 ** 20;
const EVENTS_BETWEEN_CHECKPOINTS = 5000;

interface Waiting {
  writes: readonly Write[];
  resolve: (result: AppendResult) => void;
}

/** Is given the new events of a commit and the position of the last, or no events when they cannot be told apart. */
type Listener = (events: StoredEvent[], last: number) => void;

const ignore = (): void => {};

/** Keeps one commit under way. Whatever is appended meanwhile waits, and shares the next. */
export class GroupCommit {
  private readonly writer: Thread<Writer>;
  /** Starts at the first checkpoint, so a quiet process never pays for it. */
  private readonly checkpointer: Thread<Writer>;
  private waiting: Waiting[] = [];
  private characters = 0;
  private sinceCheckpoint = 0;
  private draining: Promise<void> | null = null;
  private checkpointing: Promise<void> | null = null;

  private constructor(
    file: string,
    private readonly onCommit: Listener,
  ) {
    this.writer = new Thread('#journal-writer', file);
    this.checkpointer = new Thread('#journal-writer', file);
  }

  static async start(file: string, onCommit: Listener): Promise<GroupCommit> {
    const commits = new GroupCommit(file, onCommit);
    await commits.writer.call('checkpoint', 0).catch((error: Error) => {
      throw new SetupError(error.message);
    });
    return commits;
  }

  append(writes: readonly Write[]): Promise<AppendResult> {
    const full = this.waiting.length >= MAX_WAITING_LISTS || this.characters >= MAX_WAITING_CHARACTERS;
    const cause = full ? 'Too many appends are waiting for the journal.' : flawOf(writes);
    if (cause) return Promise.resolve({ outcome: 'refused', cause });
    for (const { events } of writes) this.characters += sizeOf(events);
    this.draining ??= this.drain();
    return new Promise((resolve) => this.waiting.push({ writes, resolve }));
  }

  /** Commits what is waiting first. */
  async close(): Promise<void> {
    await this.draining;
    await this.checkpointing;
    await this.checkpointer.stop();
    // All is durable by now; closing only folds the log into the file.
    await this.writer.call('close').catch(ignore);
    await this.writer.stop();
  }

  private async drain(): Promise<void> {
    // Not a delay: it only lets the rest of this turn of the event loop join in.
    await new Promise((resolve) => setImmediate(resolve));
    while (this.waiting.length > 0) {
      const group = this.waiting;
      this.waiting = [];
      this.characters = 0;
      await this.commit(group);
      if (this.sinceCheckpoint >= EVENTS_BETWEEN_CHECKPOINTS) this.checkpointing ??= this.checkpoint();
    }
    this.draining = null;
  }

  private async commit(group: Waiting[]): Promise<void> {
    const lists = group.map(({ writes }) => writes.map(pack));
    const commit = await this.writer
      .call('commit', lists)
      .catch((error: Error): Failure => ({ outcome: 'unknown', cause: `The journal failed: ${error.message}` }));
    if ('cause' in commit) return group.forEach(({ resolve }) => resolve(commit));
    const events: StoredEvent[] = [];
    group.forEach(({ writes, resolve }, index) => {
      resolve({ outcome: commit.appended[index] ? 'appended' : 'conflict' });
      if (commit.appended[index]) for (const write of writes) for (const event of write.events) events.push(event);
    });
    this.sinceCheckpoint += commit.written;
    this.onCommit(events.length === commit.written ? events : [], commit.last);
  }

  /**
   * Each pass has only the commits made during the one before to copy. The log starts over only once nothing is left,
   * so the writer itself takes the last few pages. If this fails, the log keeps them, and the next commit tells why.
   */
  private async checkpoint(): Promise<void> {
    this.sinceCheckpoint = 0;
    await this.checkpointer.call('checkpoint', 4).catch(ignore);
    await this.writer.call('checkpoint', 1).catch(ignore);
    this.checkpointing = null;
  }
}
