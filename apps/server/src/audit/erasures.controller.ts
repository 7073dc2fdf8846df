import { Body, Controller, Get, HttpCode, Post, Query, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { Erase, ListErasures, type ErasureView } from '@outlive/engine';
import { Projector, type Page } from '@outlive/views';
import type { FastifyRequest } from 'fastify';
import { PageQuery } from '../http/paging.js';
import { LIMITS } from '../limits.js';
import { Documented } from '../openapi/documented.js';
import { about, integer, named, orNull, pageOf, record, string, time, type Schema } from '../openapi/schema.js';
import { Justification } from '../operations/operation.dtos.js';
import { NoFields, Required } from '../validation/field.js';
import * as is from '../validation/rules.js';

class NewErasure extends Justification {
  @Required(is.prose, "Exactly the text that an action's `dataSubject` gave.")
  dataSubject!: string;
}

const erasureSchema = named(
  'Erasure',
  record({
    id: string,
    operations: about('How many it made unreadable. 0 if nothing was held under that text, or no longer.', integer),
    reason: about('As it is kept: without the data subject.', orNull(string)),
    by: string,
    at: time,
  } satisfies Record<keyof ErasureView, Schema>),
);

@Controller('v1/erasures')
export class ErasuresController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly projector: Projector,
  ) {}

  @Post()
  @HttpCode(200)
  @Documented({
    id: 'erase',
    summary: "Destroy a data subject's key",
    description: 'For an `admin`. It cannot be undone, and is refused while one of their operations is open.',
    answers: { 200: ['Their payloads read null from now on.', erasureSchema] },
    refusals: ['forbidden', 'invalid_state'],
  })
  async erase(
    @Body() { dataSubject, reason }: NewErasure,
    @Query() _: NoFields,
    @Req() { principal }: FastifyRequest,
  ): Promise<ErasureView> {
    const erasure = await this.commands.execute(new Erase(principal, dataSubject, reason));
    // Views that are behind forget when they get there, and show nothing of it meanwhile.
    await this.projector.caughtUp().catch(() => {});
    return erasure;
  }

  @Get()
  @Documented({
    id: 'listErasures',
    summary: 'List the erasures on record',
    answers: { 200: ['Newest first.', pageOf('ErasurePage', erasureSchema)] },
  })
  list(@Query() { limit = LIMITS.defaultPage, cursor }: PageQuery): Promise<Page<ErasureView>> {
    return this.queries.execute(new ListErasures(limit, cursor));
  }
}
