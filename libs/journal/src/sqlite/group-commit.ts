import { SetupError } from '@outlive/domain';
import { Thread } from '@outlive/sqlite';
import type { AppendResult, Write } from '../journal.js';
import { flawOf } from '../writes.js';
import { pack, type PackedWrite } from './packing.js';
import type { Commit, Writer } from './writer.js';

const MAX_WAITING_LISTS = 10_000;
const MAX_WAITING_CHARACTERS = 32 * 2 ** 20;

const APPENDED: AppendResult = { outcome: 'appended' };
const CONFLICT: AppendResult = { outcome: 'conflict' };

/** Keeps one commit under way. Whatever is appended meanwhile waits, and shares the next. */
export class GroupCommit {
  private lists: PackedWrite[][] = [];
  private callers: ((result: AppendResult) => void)[] = [];
  private characters = 0;
  private draining: Promise<void> | null = null;

  private constructor(
    private readonly writer: Thread<Writer>,
    private readonly onCommit: () => void,
  ) {}

  static async start(file: string, onCommit: () => void): Promise<GroupCommit> {
    const writer = new Thread<Writer>('#journal-writer', file);
    await writer.call('commit', []).catch((error: Error) => {
      throw new SetupError(`Cannot open the journal ${file}: ${error.message}`);
    });
    return new GroupCommit(writer, onCommit);
  }

  append(writes: readonly Write[]): Promise<AppendResult> {
    const full = this.lists.length >= MAX_WAITING_LISTS || this.characters >= MAX_WAITING_CHARACTERS;
    const cause = full ? 'Too many appends are waiting for the journal.' : flawOf(writes);
    if (cause) return Promise.resolve({ outcome: 'refused', cause });
    for (const { events } of writes) {
      for (const { data, payload } of events) this.characters += data.length + (payload?.length ?? 0);
    }
    this.lists.push(writes.map(pack));
    this.draining ??= this.drain();
    return new Promise((resolve) => this.callers.push(resolve));
  }

  /** Commits what is waiting first. */
  async close(): Promise<void> {
    await this.draining;
    // All is durable by now; closing only folds the log into the file.
    await this.writer.call('close').catch(() => {});
    await this.writer.stop();
  }

  private async drain(): Promise<void> {
    // Not a delay: it only lets the rest of this turn of the event loop join in.
    await new Promise((resolve) => setImmediate(resolve));
    while (this.lists.length > 0) {
      const { lists, callers } = this;
      this.lists = [];
      this.callers = [];
      this.characters = 0;
      const commit = await this.writer
        .call('commit', lists)
        .catch((error: Error): Commit => ({ outcome: 'unknown', cause: `The journal failed: ${error.message}` }));
      callers.forEach((resolve, index) =>
        resolve(Array.isArray(commit) ? (commit[index] ? APPENDED : CONFLICT) : commit),
      );
      this.onCommit();
    }
    this.draining = null;
  }
}
