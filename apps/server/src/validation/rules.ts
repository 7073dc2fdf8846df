import { isOperationId } from '@outlive/domain';
import { MAX_PROVIDER_ID_LENGTH } from '@outlive/providers';
import { LIMITS } from '../limits.js';
import type { Rule } from './field.js';
import { parseInstant } from './instant.js';

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Counts code points, as JSON Schema does, but only when the cheap count says that it matters. */
const longerThan = (text: string, most: number): boolean => text.length > most && Array.from(text).length > most;

function text(maxLength: number, forbidden?: { pattern: RegExp; problem: string }): Rule {
  return {
    schema: { type: 'string', minLength: 1, maxLength },
    problem(value) {
      if (typeof value !== 'string') return 'must be a string';
      if (value.trim() === '') return 'must not be empty';
      if (longerThan(value, maxLength)) return `must be at most ${maxLength} characters long`;
      return forbidden?.pattern.test(value) ? forbidden.problem : null;
    },
  };
}

// A lone surrogate has no UTF-8 form, so two different keys could be stored as one.
const UNPRINTABLE = { pattern: /[\p{Cc}\p{Cs}]/u, problem: 'must not hold control characters or lone surrogates' };

/** A key, a name or an id. */
export const name = text(LIMITS.name, UNPRINTABLE);

export const providerId = text(MAX_PROVIDER_ID_LENGTH, UNPRINTABLE);

/** Something longer to search for, on one line. */
export const line = text(LIMITS.prose, UNPRINTABLE);

/** A reason or a note. */
export const prose = text(LIMITS.prose);

export const operationId: Rule = {
  schema: { type: 'string', pattern: '^op_[0-9a-f]{32}$' },
  problem: (value) => (typeof value === 'string' && isOperationId(value) ? null : "must be an operation's id (op_…)"),
};

export const object: Rule = {
  schema: { type: 'object', additionalProperties: true },
  problem: (value) => (isObject(value) ? null : 'must be an object'),
};

export const boolean: Rule = {
  schema: { type: 'boolean' },
  fromText: (word) => ({ true: true, false: false })[word.toLowerCase()] ?? word,
  problem: (value) => (typeof value === 'boolean' ? null : 'must be true or false'),
};

/** An object with these members and no others; `optional` ones may be left out. */
export function shaped(required: Record<string, Rule>, optional: Record<string, Rule> = {}): Rule {
  const rules = new Map(Object.entries({ ...required, ...optional }));
  const properties = Object.fromEntries(Array.from(rules, ([key, rule]) => [key, rule.schema]));
  return {
    schema: { type: 'object', required: Object.keys(required), properties, additionalProperties: false },
    problem(value) {
      if (!isObject(value)) return 'must be an object';
      const stranger = Object.keys(value).find((key) => !rules.has(key));
      if (stranger !== undefined) return `has the unknown field ${JSON.stringify(stranger.slice(0, 100))}`;
      for (const [key, rule] of rules) {
        const problem = value[key] === undefined ? key in required && 'is required' : rule.problem(value[key]);
        if (problem) return `has a field ${key} that ${problem}`;
      }
      return null;
    },
  };
}

export const listOf = (item: Rule, maxItems: number): Rule => ({
  schema: { type: 'array', items: item.schema, maxItems },
  problem(value) {
    if (!Array.isArray(value) || value.length > maxItems) return `must be a list of at most ${maxItems}`;
    const index = value.findIndex((each) => item.problem(each) !== null);
    return index < 0 ? null : `item ${index + 1} ${item.problem(value[index])}`;
  },
});

export const oneOf = (values: readonly string[]): Rule => ({
  schema: { type: 'string', enum: [...values] },
  problem: (value) => (values.includes(value as string) ? null : `must be one of ${values.join(', ')}`),
});

function numeric(type: 'integer' | 'number', minimum: number, maximum: number): Rule {
  const problem = `must be a ${type === 'integer' ? 'whole ' : ''}number from ${minimum}${maximum < Number.MAX_SAFE_INTEGER ? ` to ${maximum}` : ' up'}`;
  return {
    schema: { type, minimum, maximum },
    fromText: (digits) => (/^\d+(\.\d+)?$/.test(digits) ? Number(digits) : digits),
    problem: (value) =>
      typeof value === 'number' &&
      value >= minimum &&
      value <= maximum &&
      (type === 'number' || Number.isInteger(value))
        ? null
        : problem,
  };
}

export const integer = (minimum: number, maximum = Number.MAX_SAFE_INTEGER): Rule =>
  numeric('integer', minimum, maximum);
export const number = (minimum: number, maximum: number): Rule => numeric('number', minimum, maximum);

/** For a query. It yields milliseconds since 1970: the given edge of the day, where only a date is named. */
export const instant = (edge: 'first' | 'last'): Rule => ({
  schema: { type: 'string', examples: ['2026-01-05', '2026-01-05T10:00:00Z'] },
  fromText(value) {
    const parsed = parseInstant(value);
    return 'problem' in parsed ? value : parsed[edge];
  },
  problem(value) {
    if (typeof value === 'number') return null;
    const parsed = parseInstant(typeof value === 'string' ? value : '');
    return 'problem' in parsed ? parsed.problem : null;
  },
});

function flatMap(types: string[]): Rule {
  return {
    schema: {
      type: 'object',
      maxProperties: LIMITS.mapEntries,
      propertyNames: name.schema,
      additionalProperties: { type: types, maxLength: LIMITS.mapValue },
    },
    problem(map) {
      if (!isObject(map)) return 'must be an object';
      const keys = Object.keys(map);
      if (keys.length > LIMITS.mapEntries) return `must have at most ${LIMITS.mapEntries} entries`;
      for (const key of keys) {
        const [value, badName] = [map[key], name.problem(key)];
        if (badName) return `has a name that ${badName}`;
        if (!types.includes(typeof value)) return `is flat, so "${key}" must be a ${types.join(' or ')}`;
        if (typeof value === 'string' && longerThan(value, LIMITS.mapValue)) {
          return `has more than ${LIMITS.mapValue} characters in "${key}"`;
        }
      }
      return null;
    },
  };
}

export const context = flatMap(['string', 'number', 'boolean']);
export const definition = flatMap(['string']);
export const dottedMap: Rule = { ...definition, dotted: true };
