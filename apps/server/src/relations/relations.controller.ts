import { Body, Controller, Get, HttpCode, Post, Query, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { canonical, sha256, type Relation } from '@outlive/domain';
import { ChangeRelation, ListRelations } from '@outlive/engine';
import type { Page } from '@outlive/views';
import type { FastifyRequest } from 'fastify';
import { pageFrom, PageQuery } from '../http/paging.js';
import { Documented } from '../openapi/documented.js';
import { named, pageOf, record, string } from '../openapi/schema.js';
import { NoFields, Optional, Required, type Rule } from '../validation/field.js';
import * as is from '../validation/rules.js';

const nameLike = (pattern: RegExp, problem: string): Rule => ({
  schema: { ...is.name.schema, pattern: pattern.source },
  problem: (value) => is.name.problem(value) ?? (pattern.test(value as string) ? null : problem),
});

const plain = nameLike(/^[^#]+$/, 'must not hold "#"');
const principalOrSet = nameLike(/^[^#]+(#[^#]+)?$/, 'must be a principal, or a set such as team:emea#member');

class RelationBody {
  @Required(principalOrSet, 'A principal, or a set such as `team:emea#member`.')
  user!: string;

  @Required(plain, 'Such as `member` or `approver`.')
  relation!: string;

  @Required(plain, 'Such as `team:emea`.')
  object!: string;
}

class RelationQuery extends PageQuery {
  @Optional(is.name, 'Only what this principal or set holds directly.')
  user?: string;

  @Optional(is.name, 'Only this relation.')
  relation?: string;

  @Optional(is.name, 'Only relations to this object.')
  object?: string;
}

const relationSchema = named('Relation', record({ user: string, relation: string, object: string }));

@Controller('v1/relations')
export class RelationsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Post()
  @HttpCode(200)
  @Documented({
    id: 'addRelation',
    summary: 'Give a relation',
    description: 'For an `admin`. A relation that would make a cycle is refused.',
    answers: { 200: ['It holds.', relationSchema] },
    refusals: ['forbidden', 'invalid_state'],
  })
  async add(
    @Body() relation: RelationBody,
    @Query() _: NoFields,
    @Req() { principal }: FastifyRequest,
  ): Promise<Relation> {
    await this.commands.execute(new ChangeRelation(principal, 'add', relation));
    return relation;
  }

  @Post('revoke')
  @HttpCode(200)
  @Documented({
    id: 'revokeRelation',
    summary: 'Take a relation away',
    description: 'For an `admin`. Approvals that rested on it let no further attempt out.',
    answers: { 200: ['It does not hold.', relationSchema] },
    refusals: ['forbidden'],
  })
  async revoke(
    @Body() relation: RelationBody,
    @Query() _: NoFields,
    @Req() { principal }: FastifyRequest,
  ): Promise<Relation> {
    await this.commands.execute(new ChangeRelation(principal, 'revoke', relation));
    return relation;
  }

  @Get()
  @Documented({
    id: 'listRelations',
    summary: 'List relations',
    answers: { 200: ['Grouped by set, the newest first.', pageOf('RelationPage', relationSchema)] },
  })
  async list(@Query() query: RelationQuery): Promise<Page<Relation>> {
    return pageFrom(await this.queries.execute(new ListRelations(query)), query, (each) => sha256(canonical(each)));
  }
}
