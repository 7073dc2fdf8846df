import { Controller, Get, Query, Req } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { meaningOf, STATUSES } from '@outlive/domain';
import { GetFigures, GetOutcomes, SETTLED, type Bucket, type Count, type Figures } from '@outlive/views';
import type { FastifyRequest } from 'fastify';
import { LIMITS } from '../limits.js';
import { Documented } from '../openapi/documented.js';
import * as schema from '../openapi/schema.js';
import { Optional } from '../validation/field.js';
import * as is from '../validation/rules.js';

const { about, arrayOf, boolean, integer, mapOf, named, openSet, orNull, record, string, time } = schema;
const seconds = { type: 'number' };
const BUCKETS = ['minute', 'hour', 'day'];

class StatsQuery {
  @Optional(is.name, 'Only this action.')
  action?: string;

  @Optional(is.oneOf(BUCKETS), 'The width of each bucket of `outcomes`; `hour` by default. Days are those of UTC.')
  bucket?: Bucket;

  @Optional(is.integer(1, LIMITS.buckets), 'How many buckets, up to the one that is running; 24 by default.')
  buckets?: number;
}

const statsSchema = named(
  'Stats',
  record({
    at: time,
    total: integer,
    statuses: about('Operations in each status.', mapOf(integer)),
    needsPerson: integer,
    attempts: integer,
    recoveries: about('Operations whose `outcome.recovered` is true.', integer),
    repeatsStopped: about('Repeated or conflicting proposals that were noted, and sent nothing.', integer),
    uncertain: record({
      count: about('Operations whose effect is possible.', integer),
      oldest: orNull(
        record({ operation: string, action: string, status: openSet(STATUSES), since: time, ageSeconds: seconds }),
      ),
    }),
    outcomes: record({
      bucket: openSet(BUCKETS),
      items: about(
        'Settled operations by the time of their last change; oldest first, with no gaps.',
        arrayOf(record({ at: time, ...Object.fromEntries(SETTLED.map((status) => [status, integer])) })),
      ),
    }),
    runEndings: about('Runs of all work, by why they ended.', mapOf(integer)),
    providers: about(
      'As the replica that answers finds them.',
      arrayOf(
        record({
          name: string,
          reachable: about('Whether its last attempt made a connection; null before the first.', orNull(boolean)),
          downSince: orNull(time),
          busy: integer,
          queued: integer,
          concurrency: integer,
        }),
      ),
    ),
    viewLagSeconds: about('0 when the figures include every write that came before the request.', seconds),
  }),
);

const iso = (at: number): string => new Date(at).toISOString();

function summarise({ now, totals, uncertain, runEndings, providers, lag }: Figures) {
  const sum = (...names: Count['name'][]): number =>
    totals.reduce((all, { name, count }) => all + (names.includes(name) ? count : 0), 0);
  const [oldest] = uncertain.toSorted((a, b) => a.since - b.since);
  return {
    at: iso(now),
    total: sum(...STATUSES),
    statuses: Object.fromEntries(STATUSES.map((status) => [status, sum(status)])),
    needsPerson: sum(...STATUSES.filter((status) => meaningOf(status).next === 'await_person')),
    attempts: sum('attempts'),
    recoveries: sum('recoveries'),
    repeatsStopped: sum('repeats'),
    uncertain: {
      count: sum(...STATUSES.filter((status) => meaningOf(status).effect === 'possible')),
      oldest: oldest
        ? {
            operation: oldest.id,
            action: oldest.action,
            status: oldest.status,
            since: iso(oldest.since),
            ageSeconds: Math.max(0, now - oldest.since) / 1000,
          }
        : null,
    },
    runEndings,
    providers: providers.map((each) => ({ ...each, downSince: each.downSince === null ? null : iso(each.downSince) })),
    viewLagSeconds: lag / 1000,
  };
}

@Controller('v1/stats')
export class StatsController {
  constructor(private readonly queries: QueryBus) {}

  @Get()
  @Documented({
    id: 'getStats',
    summary: 'Count operations and their outcomes',
    answers: { 200: ["Within the caller's actions.", statsSchema] },
    refusals: ['forbidden'],
  })
  async read(
    @Query() { action, bucket = 'hour', buckets = 24 }: StatsQuery,
    @Req() { principal }: FastifyRequest,
  ): Promise<object> {
    const asked = new GetFigures(principal, action);
    const figures = await this.queries.execute(asked);
    const items = await this.queries.execute(new GetOutcomes(asked, bucket, buckets));
    return { ...summarise(figures), outcomes: { bucket, items } };
  }
}
