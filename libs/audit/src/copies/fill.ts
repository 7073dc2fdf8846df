import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  chain,
  decode,
  NO_STREAM,
  restoreMark,
  SetupError,
  streams,
  SYSTEM,
  type Fact,
  type ImportFact,
  type StoredEvent,
  type Tip,
} from '@outlive/domain';
import type { Journal, Write } from '@outlive/journal';

/** Of an append whose outcome is unknown. */
const MAX_REPEATS = 5;

function writeOf(stream: string, tip: Tip, fact: Fact): Write {
  const event = chain(stream, tip, fact, { at: Date.now(), actor: SYSTEM, uuid: randomUUID });
  return { stream, expectedRevision: tip.revision, events: [event] };
}

function writesOf(events: StoredEvent[]): Write[] {
  const writes: Write[] = [];
  for (const event of events) {
    const last = writes.at(-1);
    if (last?.stream === event.stream) last.events.push(event);
    else writes.push({ stream: event.stream, expectedRevision: event.revision - 1, events: [event] });
  }
  return writes;
}

export const lastOf = async (journal: Journal, stream: string): Promise<StoredEvent | undefined> =>
  (await journal.read(stream, { backwards: true, limit: 1 }))[0];

async function append(journal: Journal, writes: Write[]): Promise<void> {
  for (let repeats = 0; writes.length > 0; repeats++) {
    const result = await journal.append(writes);
    if (result.outcome === 'appended') return;
    if (result.outcome === 'conflict') {
      throw new SetupError(
        'The events do not follow on from those written: another process writes too, or some are missing.',
      );
    }
    if (result.outcome === 'refused' || repeats === MAX_REPEATS) throw new SetupError(result.cause);
    await sleep(100 * 2 ** repeats);
  }
}

/** How far a journal is filled from `source`. Throws if it holds anything else. */
export async function stageOf(journal: Journal, source: string): Promise<'empty' | 'begun' | 'ended'> {
  if ((await journal.head()) === null) return 'empty';
  const last = await lastOf(journal, streams.import);
  if (last && decode<ImportFact>(last).data.source === source) return last.type === 'import_began' ? 'begun' : 'ended';
  const content = last?.type === 'import_began' ? 'holds a part of another export' : 'is not empty';
  throw new SetupError(`The journal ${content}. Import into a new one, which no server has been started on.`);
}

const note = (type: ImportFact['type'], data: ImportFact['data'], tip: Tip): Write =>
  writeOf(streams.import, tip, { type, data });

/** Replaces what the import's last mark says about its keys. */
export const markAgain = (journal: Journal, last: Tip, data: ImportFact['data']): Promise<void> =>
  append(journal, [note('import_ended', data, last)]);

export interface Copy {
  source: string;
  /** In the source's order, which every checkpoint depends on. */
  events: AsyncIterable<StoredEvent[]>;
  /** Runs once all events are in, while the journal still cannot be served. */
  beforeEnd: () => Promise<unknown>;
  /** Asked after that: a key that the events need, and that did not come with them. */
  awaitedKey?: () => string | undefined;
  /** Of the pause that marks the copy. */
  reason: string;
}

/**
 * Fills an empty journal, and marks it as restored. It says first that it has begun and last that it has ended, so a
 * journal of any kind refuses to be served in between. Appends are repeatable, so running it again carries on.
 */
export async function fill(journal: Journal, { source, events, beforeEnd, awaitedKey, reason }: Copy): Promise<void> {
  if ((await stageOf(journal, source)) === 'empty')
    await append(journal, [note('import_began', { source }, NO_STREAM)]);

  let writing: Promise<void> = Promise.resolve();
  for await (const batch of events) {
    await writing;
    writing = append(journal, writesOf(batch));
    // The next batch is read meanwhile, and a failure surfaces at the `await`.
    writing.catch(() => {});
  }
  await writing;
  await beforeEnd();

  const key = awaitedKey?.();
  const ended = key === undefined ? { source } : { source, awaitedKey: key };
  const mark = restoreMark(`pause_${randomUUID().replaceAll('-', '')}`, reason);
  await append(journal, [
    writeOf(streams.access, (await lastOf(journal, streams.access)) ?? NO_STREAM, mark),
    note('import_ended', ended, (await lastOf(journal, streams.import)) ?? NO_STREAM),
  ]);
}
