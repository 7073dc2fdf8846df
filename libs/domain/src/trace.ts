import type { Operation } from './operation/state.js';

const TRACEPARENT = /^(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})(?:$|-)/;

/** A W3C `traceparent` in the form of version 00. One that is malformed is left out, as that standard asks. */
export function readTraceparent(given: string | undefined): string | undefined {
  const parts = given === undefined ? null : TRACEPARENT.exec(given.trim().toLowerCase());
  return parts ? `00-${parts[1]}-${parts[2]}-${parts[3]}` : undefined;
}

/** The proposer's trace, or else one whose id is the operation's. Any replica finds the same, at any time. */
export function traceOf({ id, proposal }: Pick<Operation, 'id' | 'proposal'>): {
  traceId: string;
  parentSpanId: string | null;
} {
  const [, traceId = id.slice(3), parentSpanId = null] = proposal.traceparent?.split('-') ?? [];
  return { traceId, parentSpanId };
}
