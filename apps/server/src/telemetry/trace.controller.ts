import { Controller, Get, Param, Query, Req } from '@nestjs/common';
import { isOpen, traceOf } from '@outlive/domain';
import { Engine, loadFor } from '@outlive/engine';
import type { FastifyRequest } from 'fastify';
import { Documented } from '../openapi/documented.js';
import { about, arrayOf, named, orNull, record, string } from '../openapi/schema.js';
import { NoFields } from '../validation/field.js';

/** Around an operation's life, for tools that search a range of time. */
const MARGIN = 60_000;

interface TraceView {
  traceId: string;
  parentSpanId: string | null;
  links: { name: string; url: string }[];
}

const traceSchema = named(
  'Trace',
  record({
    traceId: about("From the proposal's `traceparent`, or else the digits of the operation's id.", string),
    parentSpanId: about("The proposer's span.", orNull(string)),
    links: about('One for each of `telemetry.links`.', arrayOf(record({ name: string, url: string }))),
  }),
);

@Controller('v1/operations/:id/trace')
export class TraceController {
  constructor(private readonly engine: Engine) {}

  @Get()
  @Documented({
    id: 'getOperationTrace',
    summary: "Find an operation's trace",
    answers: { 200: ['Its id, and links to it.', traceSchema] },
    refusals: ['forbidden', 'not_found'],
  })
  async read(@Param('id') id: string, @Query() _: NoFields, @Req() { principal }: FastifyRequest): Promise<TraceView> {
    const { store, config, runtime } = this.engine;
    const { operation } = await loadFor(store, principal, id);
    const trace = traceOf(operation);
    const end = isOpen(operation) ? runtime.now() : operation.updatedAt;
    const values = { traceId: trace.traceId, operationId: id, from: operation.createdAt - MARGIN, to: end + MARGIN };
    return {
      ...trace,
      links: Array.from(config.telemetry?.links ?? [], ([name, fill]) => ({ name, url: fill(values) })),
    };
  }
}
