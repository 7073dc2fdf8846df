import type { JsonObject } from '@outlive/domain';

/** JSON Schema 2020-12. One with a `title` becomes a named component of the document. */
export type Schema = JsonObject;

export const string: Schema = { type: 'string' };
export const integer: Schema = { type: 'integer' };
export const boolean: Schema = { type: 'boolean' };
export const time: Schema = { type: 'string', format: 'date-time' };
export const anyObject: Schema = { type: 'object', additionalProperties: true };
export const anything: Schema = {};

export const about = (description: string, schema: Schema): Schema => ({ ...schema, description });
export const orNull = (schema: Schema): Schema => ({ anyOf: [schema, { type: 'null' }] });
export const arrayOf = (items: Schema): Schema => ({ type: 'array', items });
export const mapOf = (values: Schema): Schema => ({ type: 'object', additionalProperties: values });

/** A set that will never grow. */
export const closedSet = (values: readonly string[]): Schema => ({ type: 'string', enum: [...values] });

/** A set that later releases may add to, so generated clients must not refuse other values. */
export const openSet = (values: readonly string[]): Schema => ({ type: 'string', examples: [...values] });

export const record = (required: Record<string, Schema>, optional: Record<string, Schema> = {}): Schema => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...optional },
});

export const named = (title: string, schema: Schema): Schema => ({ title, ...schema });

export const pageOf = (title: string, item: Schema): Schema =>
  named(
    title,
    record({ items: arrayOf(item), cursor: about('Pass it on for the next page; null on the last.', orNull(string)) }),
  );
