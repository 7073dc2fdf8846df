import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { Refusal } from '@outlive/domain';
import { validateSync } from 'class-validator';
import { fieldsOf, problemOf, type Dto, type Field } from './field.js';
import { isObject } from './rules.js';

type Fields = ReadonlyMap<string, Field>;
type Members = Record<string, unknown>;

const OPTIONS = { forbidUnknownValues: false };
const MOST_NAMED = 10;

/**
 * Checks each `@Body()` and `@Query()` against its DTO. Nest's own pipe copies deeply, which is slow, and drops members
 * of `params` that are named `constructor` or `toString`. This one copies a single level, and only declared fields.
 */
export class DtoPipe implements PipeTransform {
  transform(value: unknown, { type, metatype }: ArgumentMetadata): unknown {
    if (!fieldsOf(metatype)) return value;
    return type === 'query' ? readQuery(metatype as Dto, value as Members) : readBody(metatype as Dto, value);
  }
}

export function readBody<T extends object>(dto: Dto<T>, body: unknown = {}): T {
  if (!isObject(body)) throw invalid('The body must be a JSON object.');
  const fields = fieldsOf(dto) as Fields;
  const target = new dto();
  for (const name in body) {
    if (!fields.has(name)) {
      const strangers = Object.keys(body).filter((other) => !fields.has(other));
      throw invalid(describeUnknown('field', strangers, fields));
    }
    if (body[name] !== null) (target as Members)[name] = body[name];
  }
  return validated(target, fields);
}

export function readQuery<T extends object>(dto: Dto<T>, query: Members): T {
  const fields = fieldsOf(dto) as Fields;
  const target = new dto();
  const members = target as Members;
  for (const spelled in query) {
    const name = fieldNamed(spelled, fields);
    if (name === null) {
      const strangers = Object.keys(query).filter((other) => fieldNamed(other, fields) === null);
      throw invalid(describeUnknown('query parameter', strangers, fields));
    }
    const text = query[spelled];
    if (typeof text !== 'string') throw invalid(`The query gives ${spelled} more than once. Give it once.`);
    const { rule } = fields.get(name) as Field;
    if (rule.dotted) members[name] = { ...(members[name] as Members), [spelled.slice(name.length + 1)]: text };
    else members[name] = rule.fromText ? rule.fromText(text) : text;
  }
  return validated(target, fields);
}

function fieldNamed(parameter: string, fields: Fields): string | null {
  const dot = parameter.indexOf('.');
  const name = dot < 0 ? parameter : parameter.slice(0, dot);
  const field = fields.get(name);
  return field && Boolean(field.rule.dotted) === dot >= 0 ? name : null;
}

function isSound(target: Members, fields: Fields): boolean {
  for (const [name, field] of fields) if (problemOf(field, target[name]) !== null) return false;
  return true;
}

function validated<T extends object>(target: T, fields: Fields): T {
  // class-validator builds an error for every field, sound or not, which is a seventh of all that a proposal allocates.
  if (isSound(target as Members, fields)) return target;
  const errors = validateSync(target, OPTIONS);
  if (errors.length === 0) return target;
  throw invalid(
    errors.map(({ property, constraints = {} }) => `${property} ${Object.values(constraints).join(', ')}.`).join(' '),
  );
}

const invalid = (detail: string): Refusal => new Refusal('invalid_request', detail);

function describeUnknown(kind: string, strangers: string[], fields: Fields): string {
  const named = strangers.slice(0, MOST_NAMED).map((name) => JSON.stringify(name.slice(0, 100)));
  const known = Array.from(fields, ([name, { rule }]) => (rule.dotted ? `${name}.NAME` : name));
  return `Unknown ${kind}${named.length > 1 ? 's' : ''} ${named.join(', ')}. This route takes ${known.join(', ') || 'none'}.`;
}
