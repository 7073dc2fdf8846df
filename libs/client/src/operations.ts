import { segment, type Call, type Connection } from './connection.js';
import { OutliveError } from './error.js';
import { outcomeOf, outcomeOfFailedRead, outcomeOfFailure, unanswered, type Outcome } from './outcome.js';
import { checkedSeconds } from './settings.js';
import { sleep } from './sleep.js';
import type { Operation } from './types.js';

export interface WaitOptions {
  /** How long to wait while there is something to wait for; 30 by default. It may be `Infinity`. */
  waitSeconds?: number;
  /** Wait for people too. */
  until?: 'settled';
  /** Ends the call with the signal's reason. The operation goes on. */
  signal?: AbortSignal;
}

/** Between two reads, since a replica that is stopping answers at once. */
const REST = 50;

async function follow(
  connection: Connection,
  first: (call: Call) => Promise<Operation>,
  { waitSeconds = 30, until, signal }: WaitOptions,
  ifFirstFails: (error: OutliveError) => Outcome,
): Promise<Outcome> {
  const waitUntil = performance.now() + checkedSeconds('waitSeconds', waitSeconds) * 1000;
  const call = { waitUntil, query: { until }, signal };
  const goesOn = ({ next }: Operation): boolean => next === 'wait' || (next === 'await_person' && until === 'settled');
  let operation: Operation | undefined;
  try {
    operation = await first(call);
    while (goesOn(operation) && performance.now() + REST < waitUntil) {
      await sleep(REST, signal);
      operation = await connection.send<Operation>('GET', `/v1/operations/${segment(operation.id)}`, call);
    }
    return outcomeOf(operation);
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof OutliveError)) throw error;
    return operation ? unanswered(error, operation) : ifFirstFails(error);
  }
}

export const propose = (
  connection: Connection,
  proposal: object,
  options: WaitOptions = {},
  headers?: Call['headers'],
): Promise<Outcome> =>
  follow(
    connection,
    (call) => connection.send('POST', '/v1/operations', { ...call, body: proposal, headers }),
    options,
    outcomeOfFailure,
  );

export const waitFor = (connection: Connection, id: string, options: WaitOptions = {}): Promise<Outcome> =>
  follow(
    connection,
    (call) => connection.send('GET', `/v1/operations/${segment(id)}`, call),
    options,
    outcomeOfFailedRead,
  );
