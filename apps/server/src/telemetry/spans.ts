import { sha256, standing, traceOf, type Operation, type OperationFact, type Recorded } from '@outlive/domain';
import type { Call } from '@outlive/engine';

export type Attributes = Record<string, string | number | boolean | undefined>;

/** Nothing in it comes from a payload, so an erasure need not reach the collector. */
export interface Span {
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId: string | null;
  isCall: boolean;
  start: number;
  end: number;
  error: string | null;
  attributes: Attributes;
}

/** Derived, so that whichever replica takes a step can name the operation's first span as its parent. */
const spanId = (operation: string, step: string): string => sha256(`${operation} ${step}`).slice(0, 16);

export const rootOf = (operation: Operation): Pick<Span, 'traceId' | 'spanId'> => ({
  traceId: traceOf(operation).traceId,
  spanId: spanId(operation.id, 'proposed'),
});

/** Langfuse filters only by its own names: the second serves a trace that holds several operations. */
export const identity = (id: string): Attributes => ({
  'outlive.operation.id': id,
  'langfuse.trace.metadata.operation_id': id,
  'langfuse.observation.metadata.operation_id': id,
});

function child(operation: Operation, name: string, step: string, at: number, attributes: Attributes): Span {
  const { id, proposal } = operation;
  const root = rootOf(operation);
  return {
    name: `${name} ${proposal.action}`,
    traceId: root.traceId,
    spanId: spanId(id, step),
    parentSpanId: root.spanId,
    isCall: false,
    start: at,
    end: at,
    error: null,
    attributes: {
      ...identity(id),
      'outlive.action': proposal.action,
      'outlive.provider': proposal.provider,
      'outlive.work.id': proposal.work?.id,
      ...attributes,
    },
  };
}

/** It ends at once: an operation may stay open for days, and its trace is wanted most while it is. */
export function rootSpan(operation: Operation): Span {
  const { proposal, proposedBy, createdAt } = operation;
  const definition = Object.entries(proposal.definition ?? {}).map(
    ([name, value]) => [`outlive.definition.${name}`, value] as const,
  );
  const attributes = { 'outlive.actor': proposedBy, 'outlive.key': proposal.key, ...Object.fromEntries(definition) };
  return {
    ...child(operation, 'proposed', 'proposed', createdAt, attributes),
    parentSpanId: traceOf(operation).parentSpanId,
  };
}

/** `operation` is as the whole commit left it, so only the commit's last event tells a status. */
export function eventSpan(operation: Operation, event: Recorded<OperationFact>): Span | null {
  const { type, data, revision, at, actor } = event;
  if (type === 'proposed') return rootSpan(operation);
  if (type === 'leased' || type === 'dispatched') return null;
  const span = child(operation, type, String(revision), at, {
    'outlive.actor': actor,
    'outlive.revision': revision,
    'outlive.status': revision === operation.revision ? standing(operation).status : undefined,
    'outlive.reason': 'reason' in data ? data.reason : undefined,
    'outlive.note': type === 'noted' ? data.kind : undefined,
    ...(type === 'observed' && {
      'outlive.source': data.source,
      'outlive.finding': data.finding,
      'outlive.provider_id': data.providerId,
    }),
  });
  return type === 'escalated' || type === 'blocked' ? { ...span, error: data.reason } : span;
}

function outcomeOf(call: Call): Pick<Span, 'error' | 'attributes'> {
  if (call.kind === 'lookup') {
    const { search } = call;
    if (search.complete) return { error: null, attributes: { 'outlive.records': search.records.length } };
    return { error: 'The lookup failed.', attributes: {} };
  }
  const { finding, evidence, unreachable } = call.answer;
  const status = typeof evidence?.status === 'number' ? evidence.status : undefined;
  const cause = status ? `HTTP ${status}` : unreachable ? 'No connection was made.' : 'No usable answer came.';
  return {
    error: finding === 'committed' || finding === 'pending' ? null : cause,
    attributes: {
      'outlive.attempt': call.operation.attempts.length,
      'outlive.finding': finding,
      'http.request.method': call.method,
      'http.response.status_code': status,
    },
  };
}

export function callSpan(call: Call, end: number): Span {
  const { operation, kind, startedAt } = call;
  const { error, attributes } = outcomeOf(call);
  const step = `${kind} ${operation.revision} ${startedAt}`;
  return { ...child(operation, kind, step, startedAt, attributes), isCall: true, end, error };
}
