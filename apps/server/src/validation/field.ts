import type { JsonObject } from '@outlive/domain';
import { ValidateBy } from 'class-validator';

/** What a field may hold, said once for both the validator and the OpenAPI document. */
export interface Rule {
  schema: JsonObject;
  /** Completes a sentence that begins with the field's name; null when the value is fine. */
  problem(value: unknown): string | null;
  /** Converts a query parameter's text. What it cannot convert it returns unchanged, for `problem` to name. */
  fromText?(text: string): unknown;
  /** In a query, the field is a map that is spelled `field.NAME=value`. */
  dotted?: boolean;
}

export interface Field {
  rule: Rule;
  required: boolean;
  description: string;
}

export type Dto<T extends object = object> = new () => T;

const declared = new Map<unknown, Map<string, Field>>();

/** Undefined for a class that is no DTO. A subclass has its parent's fields too. */
export function fieldsOf(dto: unknown): ReadonlyMap<string, Field> | undefined {
  return declared.get(dto) ?? (typeof dto === 'function' ? fieldsOf(Object.getPrototypeOf(dto)) : undefined);
}

export function problemOf({ rule, required }: Field, value: unknown): string | null {
  if (value !== undefined) return rule.problem(value);
  return required ? 'is required' : null;
}

function declare(field: Field): PropertyDecorator {
  return (prototype, name) => {
    declared.set(prototype.constructor, new Map(fieldsOf(prototype.constructor)).set(String(name), field));
    const problem = (value: unknown): string | null => problemOf(field, value);
    ValidateBy({
      name: 'rule',
      validator: { validate: (value) => problem(value) === null, defaultMessage: (args) => problem(args?.value) ?? '' },
    })(prototype, name);
  };
}

export const Required = (rule: Rule, description: string): PropertyDecorator =>
  declare({ rule, description, required: true });

/** Null counts as left out. */
export const Optional = (rule: Rule, description: string): PropertyDecorator =>
  declare({ rule, description, required: false });

/** For a body or a query that must be empty. */
export class NoFields {}
declared.set(NoFields, new Map());
