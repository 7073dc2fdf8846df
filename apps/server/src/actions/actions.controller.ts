import { Controller, Get, Query, Req } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ListActions, type ActionView } from '@outlive/engine';
import type { Page } from '@outlive/views';
import type { FastifyRequest } from 'fastify';
import { pageFrom, PageQuery } from '../http/paging.js';
import { Documented } from '../openapi/documented.js';
import {
  about,
  anyObject,
  arrayOf,
  integer,
  named,
  openSet,
  orNull,
  pageOf,
  record,
  string,
} from '../openapi/schema.js';
import { guaranteeSchema } from '../operations/operation.schemas.js';

const decision = openSet(['allow', 'require_approval', 'deny']);
const duration = about('In milliseconds.', integer);
const rule = record(
  { when: string, then: decision, approvalTtl: duration },
  { approvers: record({ relation: string, object: string }), quorum: integer },
);

const actionSchema = named(
  'Action',
  record(
    {
      name: string,
      description: string,
      provider: string,
      guarantee: guaranteeSchema,
      hash: about('Of its definition; events name it.', string),
      params: about('JSON Schema.', anyObject),
      key: about('The template that derives the key; null when the caller chooses it.', orNull(string)),
      subject: about('The template that names what it changes.', orNull(string)),
      repeatWindow: duration,
      onRepeat: decision,
      policy: about('The first match wins.', arrayOf(rule)),
      contract: about('As configured, with defaults filled in and durations in milliseconds.', anyObject),
    },
    {
      dataSubject: about('The template that names whose data it is.', string),
      budgets: arrayOf(record({ max: { type: 'number' }, window: duration }, { sum: string, per: string })),
      compensation: about('The action that may undo it.', string),
    },
  ),
);

@Controller('v1/actions')
export class ActionsController {
  constructor(private readonly queries: QueryBus) {}

  @Get()
  @Documented({
    id: 'listActions',
    summary: 'List the actions that the caller may use',
    answers: { 200: ["In the configuration's order.", pageOf('ActionPage', actionSchema)] },
  })
  async list(@Query() page: PageQuery, @Req() { principal }: FastifyRequest): Promise<Page<ActionView>> {
    return pageFrom(await this.queries.execute(new ListActions(principal)), page, ({ name }) => name);
  }
}
