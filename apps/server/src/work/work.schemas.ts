import { RELEASE_REASONS } from '@outlive/domain';
import type { Handoff, Run, WorkSummary } from '@outlive/views';
import {
  about,
  arrayOf,
  boolean,
  integer,
  named,
  openSet,
  orNull,
  pageOf,
  record,
  string,
  time,
  type Schema,
} from '../openapi/schema.js';
import { operationSchema } from '../operations/operation.schemas.js';
import * as is from '../validation/rules.js';
import type { Compensations } from './compensate-work.js';
import { obligation } from './work.dtos.js';

const migration = about('Why the claim changed the definition, if it did.', orNull(string));

const summary: Record<keyof WorkSummary, Schema> = {
  id: string,
  objective: orNull(string),
  status: openSet(['open', 'closed']),
  definition: is.definition.schema,
  holder: about('Null while nobody holds it.', orNull(string)),
  lease: about("The latest lease's number; 0 before the first claim.", integer),
  expiresAt: orNull(time),
  migration,
  createdAt: time,
};

const run: Record<keyof Run, Schema> = {
  holder: string,
  lease: integer,
  ended: openSet([...RELEASE_REASONS, 'expired', 'reclaimed', 'closed']),
  claimedAt: time,
  endedAt: time,
  definition: is.definition.schema,
  migration,
  context: is.context.schema,
};

const operations = arrayOf(operationSchema);

const handoff: Record<keyof Handoff, Schema> = {
  ...summary,
  obligations: about("Those within the caller's actions.", arrayOf(obligation.schema)),
  outstanding: about(
    'The obligations that neither their operation nor a successor of it has confirmed.',
    arrayOf(obligation.schema),
  ),
  uncertain: about('Every operation whose effect is possible.', operations),
  waiting: about('Every other open operation.', operations),
  settled: about('The latest 100 that ended.', operations),
  hidden: about(
    "How many open operations are outside the caller's actions, and so in neither list. They may have an effect.",
    integer,
  ),
  runs: about('The latest 100 earlier leases, newest first.', arrayOf(named('Run', record(run)))),
};

const compensations: Record<keyof Compensations, Schema> = {
  complete: about('Whether every effect that has a compensation is undone. If not, call again later.', boolean),
  items: about(
    'The compensations that this call made or met, at most 100. Only the last may be unconfirmed.',
    operations,
  ),
  uncompensated: about('Up to 100 confirmed operations whose action declares no compensation.', arrayOf(string)),
};

export const handoffSchema = named('Handoff', record(handoff));
export const workPageSchema = pageOf('WorkPage', named('WorkSummary', record(summary)));
export const compensationsSchema = named('Compensations', record(compensations));
