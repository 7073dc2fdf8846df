import { RequestMethod, type Type } from '@nestjs/common';
import { METHOD_METADATA, PARAMTYPES_METADATA, PATH_METADATA, ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { FASTIFY_ROUTE_CONFIG_METADATA } from '@nestjs/platform-fastify/constants.js';
import type { Json, JsonObject } from '@outlive/domain';
import { PROBLEM_JSON, STATUS_OF, type ProblemCode } from '../http/problem.js';
import { LIMITS } from '../limits.js';
import { operationSchema } from '../operations/operation.schemas.js';
import { fieldsOf, type Field } from '../validation/field.js';
import { VERSION } from '../version.js';
import { ROUTE_DOC, type RouteDoc } from './documented.js';
import { about, integer, named, openSet, record, string, type Schema } from './schema.js';

const problemSchema = named(
  'Problem',
  record(
    {
      type: string,
      title: string,
      status: integer,
      code: about('Stable: branch on this.', openSet(Object.keys(STATUS_OF))),
      detail: about('What went wrong, and what to do.', string),
    },
    { operation: operationSchema },
  ),
);

const INTRODUCTION = `Side effects that outlive the agent: journaled before they are sent, authorized now, settled only by evidence.

Errors are RFC 9457 problems; a conflict carries the \`operation\` that it conflicts with. Unknown fields and query parameters are refused. \
A body may have ${LIMITS.bodyBytes / 1024} KiB, ${LIMITS.nesting} levels of nesting, and numbers up to ±${Number.MAX_SAFE_INTEGER}. \
A server answers 429 above ${LIMITS.requestsInProgress} requests in progress, or ${LIMITS.requestsPerPrincipal} from one principal.`;

/** Reads paths, parameters and bodies from the controllers themselves, so that the document cannot drift from them. */
export function openApiDocument(controllers: Type[]): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const controller of controllers) {
    const prototype = controller.prototype as Record<string, object>;
    for (const name of Object.getOwnPropertyNames(prototype)) {
      const handler = Object.getOwnPropertyDescriptor(prototype, name)?.value as object | undefined;
      const doc = handler && (Reflect.getMetadata(ROUTE_DOC, handler) as RouteDoc | undefined);
      if (!doc) continue;
      const path = pathOf(controller, handler);
      const method = RequestMethod[Reflect.getMetadata(METHOD_METADATA, handler) as RequestMethod].toLowerCase();
      paths[path] = { ...paths[path], [method]: describeRoute({ controller, name, handler, path, doc }) };
    }
  }
  const schemas: JsonObject = {};
  return {
    openapi: '3.1.0',
    info: { title: 'Outlive', version: VERSION, description: INTRODUCTION },
    servers: [{ url: '/' }],
    security: [{ key: [] }],
    paths: hoist(paths, schemas),
    components: { schemas, securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
  };
}

function pathOf(controller: Type, handler: object): string {
  const parts = [controller, handler].flatMap((target) =>
    (Reflect.getMetadata(PATH_METADATA, target) as string).split('/'),
  );
  return `/${parts.filter(Boolean).join('/')}`.replace(/:(\w+)/g, '{$1}');
}

interface Route {
  controller: Type;
  name: string;
  handler: object;
  path: string;
  doc: RouteDoc;
}

function describeRoute(route: Route): JsonObject {
  const { controller, handler, path, doc } = route;
  const open = (Reflect.getMetadata(FASTIFY_ROUTE_CONFIG_METADATA, handler) as { open?: boolean } | undefined)?.open;
  const body = dtoOf(route, RouteParamtypes.BODY);
  const query = fieldsOf(dtoOf(route, RouteParamtypes.QUERY)) ?? [];
  const refusals: ProblemCode[] = [
    ...(open ? [] : (['invalid_request', 'unauthenticated', 'overloaded', 'unavailable'] as const)),
    ...(body ? (['too_large'] as const) : []),
    ...(doc.refusals ?? []),
    'internal',
  ];
  const answers = Object.entries(doc.answers).map(
    ([status, [description, schema, type = 'application/json', ...others]]) => [
      status,
      { description, content: Object.fromEntries([type, ...others].map((each) => [each, { schema }])) },
    ],
  );
  return {
    operationId: doc.id,
    tags: [controller.name.replace(/Controller$/, '')],
    summary: doc.summary,
    ...(doc.description && { description: doc.description }),
    ...(open && { security: [] }),
    parameters: [
      ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name = '']) => ({
        name,
        in: 'path',
        required: true,
        schema: string,
      })),
      ...Array.from(query, describeParameter),
    ],
    ...(body && { requestBody: describeBody(body) }),
    responses: { ...(Object.fromEntries(answers) as JsonObject), ...describeRefusals(refusals) },
  };
}

function dtoOf({ controller, name }: Route, place: RouteParamtypes): Type | undefined {
  const args = (Reflect.getMetadata(ROUTE_ARGS_METADATA, controller, name) ?? {}) as Record<string, { index: number }>;
  const types = Reflect.getMetadata(PARAMTYPES_METADATA, controller.prototype as object, name) as Type[];
  const arg = Object.entries(args).find(([key]) => key.startsWith(`${place}:`))?.[1];
  return arg && fieldsOf(types[arg.index]) ? types[arg.index] : undefined;
}

function describeParameter([name, { rule, required, description }]: [string, Field]): JsonObject {
  if (!rule.dotted) return { name, in: 'query', required, description, schema: rule.schema };
  // An exploded object is how OpenAPI spells parameters whose names are not fixed.
  const schema = { ...rule.schema, propertyNames: { pattern: `^${name}\\.` } };
  return { name, in: 'query', required, description, style: 'form', explode: true, schema };
}

function describeBody(dto: Type): JsonObject {
  const fields = Array.from(fieldsOf(dto) ?? []);
  const required = fields.filter(([, field]) => field.required).map(([name]) => name);
  const properties = Object.fromEntries(
    fields.map(([name, { rule, description }]) => [name, about(description, rule.schema)]),
  );
  const schema: Schema = { title: dto.name, type: 'object', required, properties, additionalProperties: false };
  return { required: required.length > 0, content: { 'application/json': { schema } } };
}

function describeRefusals(codes: ProblemCode[]): JsonObject {
  const responses: JsonObject = {};
  for (const status of new Set(codes.map((code) => STATUS_OF[code]))) {
    const own = new Set(codes.filter((code) => STATUS_OF[code] === status));
    responses[status] = {
      description: Array.from(own, (code) => `\`${code}\``).join(', '),
      ...((status === 429 || status === 503) && {
        headers: { 'Retry-After': { description: 'Seconds.', schema: integer } },
      }),
      content: { [PROBLEM_JSON]: { schema: problemSchema } },
    };
  }
  return responses;
}

/** Moves each schema that has a title into `schemas`, and leaves a reference. */
function hoist(value: Json, schemas: JsonObject): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => hoist(item, schemas));
  const copy = Object.fromEntries(Object.entries(value).map(([key, member]) => [key, hoist(member, schemas)]));
  if (typeof copy.title !== 'string') return copy;
  schemas[copy.title] = copy;
  return { $ref: `#/components/schemas/${copy.title}` };
}
