import { STATUSES, type Finding, type Next, type OperationView, type Reason, type Source } from '@outlive/domain';
import {
  about,
  anyObject,
  anything,
  arrayOf,
  boolean,
  closedSet,
  integer,
  mapOf,
  named,
  openSet,
  orNull,
  pageOf,
  record,
  string,
  time,
  type Schema,
} from '../openapi/schema.js';
import * as is from '../validation/rules.js';

export const NEXT: Next[] = ['wait', 'await_person', 'continue', 'stop'];

const FINDINGS: Finding[] = ['committed', 'pending', 'failed', 'retryable', 'absent', 'unknown'];
const SOURCES: Source[] = ['response', 'transport', 'lookup', 'operator'];
const REASONS: Reason[] = [
  'repeat',
  'revoked',
  'backoff',
  'paused',
  'precondition_failed',
  'outcome_unknown',
  'over_budget',
  'policy',
];

export const guaranteeSchema = named('Guarantee', openSet(['idempotent', 'reconciled', 'at-most-once']));

const operation: Record<keyof OperationView, Schema> = {
  id: about('Derived from the namespace, the action and the key.', string),
  action: string,
  provider: string,
  key: string,
  params: orNull(anyObject),
  subject: about('The thing that it changes.', orNull(string)),
  work: orNull(string),
  guarantee: guaranteeSchema,
  context: orNull(is.context.schema),
  definition: orNull(is.definition.schema),
  status: openSet(STATUSES),
  effect: about('Whether the world has changed.', closedSet(['none', 'possible', 'committed'])),
  next: about('What its caller should do.', closedSet(NEXT)),
  reason: about('Why it has this status, where one applies.', orNull(openSet(REASONS))),
  detail: about('One sentence for a reader.', string),
  revision: about('Of its last event.', integer),
  request: about(
    'Exactly what is sent, but for credentials.',
    orNull(record({ method: string, url: string, headers: mapOf(string), body: orNull(string) })),
  ),
  requestHash: string,
  proposedBy: string,
  approvals: arrayOf(record({ by: string, at: time })),
  state: about('What the preflight last read.', orNull(anyObject)),
  after: orNull(string),
  supersedes: orNull(string),
  supersededBy: orNull(string),
  compensates: orNull(string),
  compensatedBy: orNull(string),
  conflictsWith: about('The operation that has its subject, while that holds it up.', orNull(string)),
  attempts: arrayOf(record({ number: integer, at: time, finding: orNull(openSet(FINDINGS)) })),
  outcome: about(
    'Null until the provider or an operator names one.',
    orNull(
      record({
        providerId: orNull(string),
        source: openSet(SOURCES),
        recovered: about('Whether its answer had been lost; null when nothing tells.', orNull(boolean)),
        result: anything,
      }),
    ),
  ),
  createdAt: time,
  updatedAt: time,
};

export const operationSchema = named('Operation', record(operation));
export const operationPageSchema = pageOf('OperationPage', operationSchema);

const eventSchema = named(
  'Event',
  record(
    {
      id: string,
      stream: string,
      revision: about('From 0.', integer),
      type: openSet(['proposed', 'authorized', 'leased', 'dispatched', 'observed', 'escalated', 'noted']),
      version: about('Of its format.', integer),
      at: time,
      actor: string,
      data: about('What the status is worked out from.', anyObject),
      payload: about('Whatever may be personal.', orNull(anyObject)),
      salt: orNull(string),
      payloadHash: orNull(string),
      previousHash: orNull(string),
      hash: string,
    },
    { sealed: about('Where the payload is encrypted: what is stored, and hashed, in its place.', anyObject) },
  ),
);

export const eventListSchema = pageOf('EventList', eventSchema);
