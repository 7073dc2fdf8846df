import type { Answer, Operation, Search } from '@outlive/domain';

/** An exchange with a provider that has just ended, whether or not it left an event. It is for telemetry alone. */
export type Call = { operation: Operation; startedAt: number } & (
  { kind: 'attempt'; method: string; answer: Answer } | { kind: 'lookup'; search: Search }
);
