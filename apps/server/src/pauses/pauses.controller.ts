import { Body, Controller, Get, HttpCode, Param, Post, Query, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { LiftPause, ListPauses, StartPause, type PauseView } from '@outlive/engine';
import type { Page } from '@outlive/views';
import type { FastifyRequest } from 'fastify';
import { RestoreSweep } from '../audit/restore-sweep.js';
import { pageFrom, PageQuery } from '../http/paging.js';
import { Documented } from '../openapi/documented.js';
import { about, boolean, named, orNull, pageOf, record, string, time, type Schema } from '../openapi/schema.js';
import { Justification } from '../operations/operation.dtos.js';
import { NoFields, Optional } from '../validation/field.js';
import * as is from '../validation/rules.js';

class NewPause extends Justification {
  @Optional(is.name, 'Only what this principal proposed.')
  principal?: string;

  @Optional(is.name, 'Only this action.')
  action?: string;

  @Optional(is.name, 'Only this provider.')
  provider?: string;
}

const pauseSchema = named(
  'Pause',
  record({
    id: string,
    principal: orNull(string),
    action: orNull(string),
    provider: orNull(string),
    restored: about('Whether it marks a restored journal.', boolean),
    reason: orNull(string),
    by: string,
    at: time,
  } satisfies Record<keyof PauseView, Schema>),
);

@Controller('v1/pauses')
export class PausesController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly sweep: RestoreSweep,
  ) {}

  @Post()
  @Documented({
    id: 'startPause',
    summary: 'Stop new attempts',
    description:
      'For an `operator`. Name one of `principal`, `action` and `provider`, or none for everything. Lookups go on.',
    answers: { 201: ['It is in force.', pauseSchema] },
    refusals: ['forbidden', 'invalid_state', 'unknown_action'],
  })
  start(
    @Body() { reason, ...scope }: NewPause,
    @Query() _: NoFields,
    @Req() { principal }: FastifyRequest,
  ): Promise<PauseView> {
    return this.commands.execute(new StartPause(principal, scope, reason));
  }

  @Post(':id/lift')
  @HttpCode(200)
  @Documented({
    id: 'liftPause',
    summary: 'Lift a pause',
    description: 'For an `operator`.',
    answers: { 200: ['The pause that was lifted.', pauseSchema] },
    refusals: ['forbidden', 'not_found'],
  })
  async lift(
    @Param('id') id: string,
    @Body() { reason }: Justification,
    @Query() _: NoFields,
    @Req() { principal }: FastifyRequest,
  ): Promise<PauseView> {
    await this.sweep.beforeLifting(principal, id);
    return this.commands.execute(new LiftPause(principal, id, reason));
  }

  @Get()
  @Documented({
    id: 'listPauses',
    summary: 'List the pauses in force',
    answers: { 200: ['Newest first.', pageOf('PausePage', pauseSchema)] },
  })
  async list(@Query() page: PageQuery, @Req() { principal }: FastifyRequest): Promise<Page<PauseView>> {
    return pageFrom(await this.queries.execute(new ListPauses(principal)), page, ({ id }) => id);
  }
}
