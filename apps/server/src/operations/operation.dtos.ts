import { STATUSES, type Context, type Definition, type JsonObject, type Next, type Status } from '@outlive/domain';
import { PageQuery } from '../http/paging.js';
import { LIMITS } from '../limits.js';
import { Optional, Required } from '../validation/field.js';
import * as is from '../validation/rules.js';
import { NEXT } from './operation.schemas.js';

export class Proposal {
  @Required(is.name, 'One of the actions that `GET /v1/actions` lists.')
  action!: string;

  @Optional(
    is.name,
    'With the action, its identity for ever, so it should hold no personal data. Required unless the action derives it.',
  )
  key?: string;

  @Required(is.object, "Checked against the action's schema.")
  params!: JsonObject;

  @Optional(is.name, 'The work that it belongs to. It needs a `lease`.')
  work?: string;

  @Optional(is.integer(0), "The work's current, unexpired lease.")
  lease?: number;

  @Optional(is.operationId, 'A confirmed operation that this one undoes.')
  compensates?: string;

  @Optional(is.operationId, 'The latest operation on the same subject, which this one knowingly follows.')
  after?: string;

  @Optional(is.operationId, 'An operation without effect whose place this one takes. It needs a `reason`.')
  supersedes?: string;

  @Optional(is.prose, 'Why it supersedes.')
  reason?: string;

  @Optional(is.context, 'For correlation (`activityId`, `turn`, `toolCallId`…); no part of its identity.')
  context?: Context;

  @Optional(is.definition, "Versions or hashes of the agent's `codeVersion`, `model`, `prompt` and `tools`.")
  definition?: Definition;
}

export class Approval {
  @Required(is.integer(0), 'The revision that the approver saw.')
  revision!: number;

  @Optional(is.prose, 'Why, for the record.')
  reason?: string;
}

export class Justification {
  @Required(is.prose, 'Why, for the record.')
  reason!: string;
}

export class Resolution extends Justification {
  @Required(
    is.oneOf(['committed', 'absent', 'failed']),
    'What the operator found at the provider; `absent` permits a resend.',
  )
  finding!: 'committed' | 'absent' | 'failed';

  @Required(is.integer(0), 'The revision that the operator saw.')
  revision!: number;

  @Optional(is.providerId, "The provider's id of the effect.")
  providerId?: string;
}

export class Note {
  @Required(is.prose, 'What proves nothing but helps: a comment, a link to a trace.')
  text!: string;

  @Optional(is.context, 'For correlation.')
  context?: Context;
}

export class WaitQuery {
  @Optional(
    is.number(0, LIMITS.waitSeconds),
    'Answer as soon as `next` is not `wait`, or else after this many seconds.',
  )
  wait?: number;

  @Optional(is.oneOf(['settled']), 'Wait through `await_person` too.')
  until?: 'settled';
}

export class ReadQuery extends WaitQuery {
  @Optional(is.instant('last'), 'As it stood at this moment; a date alone is the end of that day in UTC.')
  at?: number;
}

export class ListQuery extends PageQuery {
  @Optional(is.oneOf(STATUSES), 'Only those in this status.')
  status?: Status;

  @Optional(is.oneOf(NEXT), '`await_person` lists all that need a person.')
  next?: Next;

  @Optional(is.name, 'Only those with this reason.')
  reason?: string;

  @Optional(is.name, "The action's name.")
  action?: string;

  @Optional(is.name, "The provider's name.")
  provider?: string;

  @Optional(is.name, 'The exact key.')
  key?: string;

  @Optional(is.line, 'The exact subject.')
  subject?: string;

  @Optional(is.name, "The work's id.")
  work?: string;

  @Optional(is.name, "The proposer's id.")
  proposedBy?: string;

  @Optional(is.line, "The provider's id of the effect.")
  providerId?: string;

  @Optional(is.dottedMap, '`context.NAME=value` matches the first proposal or a repeated one.')
  context?: Record<string, string>;

  @Optional(is.name, 'A person who has approved it, even if that approval no longer stands.')
  approvedBy?: string;

  @Optional(is.dottedMap, "`definition.NAME=value` matches the proposer's definition, such as its `prompt`.")
  definition?: Record<string, string>;

  @Optional(is.name, 'The `hash` of an action under which it was proposed, decided or sent.')
  actionHash?: string;

  @Optional(is.name, 'The `version` of a contract under which it was proposed, decided or sent.')
  contractVersion?: string;

  @Optional(is.oneOf(['newest', 'oldest']), 'Which come first, by their proposal; `newest` by default.')
  order?: 'newest' | 'oldest';

  @Optional(is.instant('first'), 'Created at or after this time. A date alone begins at midnight UTC.')
  from?: number;

  @Optional(is.instant('last'), 'Created at or before this time. A date alone includes that whole day in UTC.')
  to?: number;
}
