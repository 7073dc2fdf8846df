import { randomUUID } from 'node:crypto';
import { chain, NO_STREAM, type StoredEvent, type Tip } from '@outlive/domain';
import type { Journal } from '@outlive/journal';

/** A namespace's first event, and then one event for each name, on the stream of that name. */
export function history(names: string[], namespace = 'test'): StoredEvent[] {
  const stamp = { at: 1_767_607_200_000, actor: 'agent:a', uuid: randomUUID };
  const tips = new Map<string, Tip>();
  const events = names.map((name, n) => {
    const stream = `work-${name}`;
    const payload = n % 2 === 0 ? { amount: 4321, text: 'Zoë\u2028\n\u0000\ud800 🙂', small: 1e-7, 10: 1, 9: 2 } : null;
    const event = chain(stream, tips.get(stream) ?? NO_STREAM, { type: 'noted', data: { n }, payload }, stamp);
    tips.set(stream, event);
    return event;
  });
  return [chain('journal', NO_STREAM, { type: 'created', data: { namespace, format: 1 } }, stamp), ...events];
}

/** Reads back whatever it is given, as a journal that somebody has been at would. */
export function journalOf(events: StoredEvent[]): Journal {
  const positioned = events.map((event, index) => ({ ...event, position: String(index).padStart(9, '0') }));
  return {
    head: async () => positioned.at(-1)?.position ?? null,
    read: async (name) => events.filter(({ stream }) => stream === name),
    async *follow() {
      for (let from = 0; from < positioned.length; from += 7) yield positioned.slice(from, from + 7);
    },
    append: async () => ({ outcome: 'refused', cause: 'It is read-only.' }),
    close: async () => {},
  };
}

export const quietly = (): void => {};
