import { SetMetadata } from '@nestjs/common';
import type { ProblemCode } from '../http/problem.js';
import type { Schema } from './schema.js';

/** What the OpenAPI document cannot read from a route's own decorators and DTOs. */
export interface RouteDoc {
  /** Generated clients name their method after it. */
  id: string;
  summary: string;
  description?: string;
  /** By status: what it means, and the body. */
  answers: Record<number, [description: string, schema: Schema, ...mediaTypes: string[]]>;
  /** Beyond those that any route with a key or a body may give. */
  refusals?: ProblemCode[];
}

export const ROUTE_DOC = 'outlive:route-doc';

/** Puts the route in /openapi.json. */
export const Documented = (doc: RouteDoc): MethodDecorator => SetMetadata(ROUTE_DOC, doc);
