import { pathToFileURL } from 'node:url';
import { parentPort, workerData } from 'node:worker_threads';
import type { Effect, LookupCall, Module } from '../../module.js';
import { MAX_BODY_READ, type Outcome } from '../transport.js';
import { causeOf, type Invocation, type Report, sharedClock, type ThreadData } from './messages.js';

type Call = LookupCall<unknown, Record<string, unknown>>;
type Fields = Record<string, unknown>;

const isOneOf = (finding: unknown, ...findings: string[]): boolean => findings.includes(finding as string);
const isId = (id: unknown): boolean => (typeof id === 'string' && id !== '') || Number.isSafeInteger(id);

/** Each checks what a function gave, and gives the body that the contract's rules read. */
const SHAPES: Record<keyof Effect, (given: unknown) => unknown> = {
  send(given) {
    const { finding, id, detail = null, replayed, result } = Object(given) as Fields;
    if (isOneOf(finding, 'failed', 'retryable', 'unknown')) return { finding, detail };
    if (!isOneOf(finding, 'committed', 'pending')) throw new Error('it gave no valid `finding`');
    if (!isId(id)) throw new Error('it gave no `id` for the effect');
    return { finding, id, detail, replayed, result };
  },
  lookup(given) {
    if (!Array.isArray(given)) throw new Error('it gave no list');
    return Array.from(given, (record) => {
      const { finding, id, result } = Object(record) as Fields;
      if (isOneOf(finding, 'committed', 'pending', 'failed') && isId(id)) return { finding, id, result };
      throw new Error('it gave a record without an `id` or a valid `finding`');
    });
  },
  preflight: (given) => given ?? null,
};

const { path, settings } = workerData as ThreadData;
const report = (message: Report): void => parentPort!.postMessage(message);

const { default: loaded } = (await import(pathToFileURL(path).href)) as { default?: Partial<Module<unknown>> };
if (!loaded?.effects) throw new Error('its default export has no `effects`');

const functions = new Map<string, (call: Call) => Promise<unknown>>();
for (const [name, effect] of Object.entries(loaded.effects)) {
  for (const role of Object.keys(SHAPES) as (keyof Effect)[]) {
    if (typeof effect[role] !== 'function') continue;
    functions.set(`/${name}/${role}`, async (call) => SHAPES[role](await effect[role]!(call)));
  }
}

let opening: Promise<unknown> | null = null;

async function invoke({ route, body, deadline }: Invocation): Promise<Outcome> {
  const unwritten = (detail: string, unreachable = false): Outcome => ({ kind: 'unwritten', unreachable, detail });
  const run = functions.get(route);
  if (!run) return unwritten(`The module has no ${route}.`);
  let context: unknown;
  try {
    context = await (opening ??= Promise.resolve(loaded!.open?.(settings)));
  } catch (error) {
    opening = null;
    return unwritten(`The module's open failed: ${causeOf(error)}.`, true);
  }

  const call = JSON.parse(body) as Call;
  const timeLeft = Math.floor(deadline - sharedClock());
  if (timeLeft <= 0) return unwritten('The deadline passed before the module could be called.');
  try {
    const answer = await run({ ...call, context, signal: AbortSignal.timeout(timeLeft) });
    const json = JSON.stringify(answer, (_, value: unknown) => (typeof value === 'bigint' ? String(value) : value));
    const bytes = new TextEncoder().encode(json);
    const headers = { 'content-type': 'application/json' };
    return { kind: 'response', status: 200, headers, body: bytes.length > MAX_BODY_READ ? null : bytes };
  } catch (error) {
    return { kind: 'unanswered', detail: `The module's ${route} failed: ${causeOf(error)}.` };
  }
}

parentPort!.on('message', (invocation: Invocation) => {
  void invoke(invocation).then((outcome) => report({ id: invocation.id, outcome }));
});
report({ routes: [...functions.keys()] });
