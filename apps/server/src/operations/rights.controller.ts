import { Controller, Get, Param, Query, Req } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import {
  GetApprovers,
  GetPermissions,
  GetStateNow,
  type Approvers,
  type Permission,
  type StateNow,
} from '@outlive/engine';
import type { Page } from '@outlive/views';
import type { FastifyRequest } from 'fastify';
import { Documented } from '../openapi/documented.js';
import {
  about,
  anyObject,
  arrayOf,
  boolean,
  integer,
  named,
  openSet,
  orNull,
  pageOf,
  record,
  string,
} from '../openapi/schema.js';
import { NoFields } from '../validation/field.js';

const candidates = arrayOf(
  record({ id: string, through: about('The chain of sets that gives the relation.', arrayOf(string)) }),
);

const approversSchema = named(
  'Approvers',
  record({
    quorum: integer,
    requires: about('Null when the role is enough.', orNull(record({ relation: string, object: string }))),
    items: about('Configured principals who could approve now.', candidates),
    others: about(
      'Up to 1,000 sets and people with the relation, who can if their sign-in gives the role.',
      candidates,
    ),
  }),
);

const permissionSchema = named(
  'Permission',
  record({
    command: openSet(['approve', 'deny', 'revoke', 'cancel', 'retry', 'resolve', 'reconcile', 'note']),
    allowed: about('Whether it would be accepted, and change something.', boolean),
    code: orNull(string),
    detail: about('Why not.', orNull(string)),
  }),
);

const stateSchema = named(
  'StateNow',
  record({
    state: orNull(anyObject),
    problem: about('Why it cannot be read, or the precondition that fails.', orNull(string)),
  }),
);

/** What somebody who is about to decide needs to know. */
@Controller('v1/operations/:id')
export class RightsController {
  constructor(private readonly queries: QueryBus) {}

  @Get('approvers')
  @Documented({
    id: 'listApprovers',
    summary: 'Who can approve it, and through which relation',
    answers: { 200: ['Under the running policy.', approversSchema] },
    refusals: ['forbidden', 'not_found', 'invalid_state'],
  })
  approvers(@Param('id') id: string, @Query() _: NoFields, @Req() { principal }: FastifyRequest): Promise<Approvers> {
    return this.queries.execute(new GetApprovers(principal, id));
  }

  @Get('state')
  @Documented({
    id: 'getStateNow',
    summary: 'Read its preflight at the provider now',
    description:
      "For an `approver` or an `operator`. Nothing is recorded: an approval binds the operation's own `state`.",
    answers: { 200: ['What the provider shows.', stateSchema] },
    refusals: ['forbidden', 'not_found', 'invalid_state'],
  })
  state(@Param('id') id: string, @Query() _: NoFields, @Req() { principal }: FastifyRequest): Promise<StateNow> {
    return this.queries.execute(new GetStateNow(principal, id));
  }

  @Get('permissions')
  @Documented({
    id: 'listPermissions',
    summary: 'Which commands the caller could give now',
    answers: { 200: ['One for each command.', pageOf('PermissionList', permissionSchema)] },
    refusals: ['forbidden', 'not_found'],
  })
  async permissions(
    @Param('id') id: string,
    @Query() _: NoFields,
    @Req() { principal }: FastifyRequest,
  ): Promise<Page<Permission>> {
    return { items: await this.queries.execute(new GetPermissions(principal, id)), cursor: null };
  }
}
