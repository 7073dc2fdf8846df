import { type JsonObject, Refusal } from '@outlive/domain';
import { Ajv, type ErrorObject, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';

const OPTIONS: Options = {
  // An unknown keyword stays an error: a misspelt `maximum` would let any amount through.
  strictTypes: false,
  strictTuples: false,
  allowMatchingProperties: true,
  addUsedSchema: false,
  ownProperties: true,
  multipleOfPrecision: 6,
  logger: false,
};

const compilers = new Map<unknown, Ajv | Ajv2020>();

function compilerFor({ $schema }: JsonObject): Ajv | Ajv2020 {
  const Dialect = typeof $schema === 'string' && $schema.includes('draft-07') ? Ajv : Ajv2020;
  let compiler = compilers.get(Dialect);
  if (!compiler) {
    compilers.set(Dialect, (compiler = new Dialect(OPTIONS)));
    formats.default(compiler);
  }
  return compiler;
}

function describe({ instancePath, params, message }: ErrorObject): string {
  const field = `params${instancePath.replaceAll('/', '.').replaceAll('~1', '/').replaceAll('~0', '~')}`;
  const { missingProperty, additionalProperty, unevaluatedProperty, allowedValues } = params as Record<string, string>;
  const unknown = additionalProperty ?? unevaluatedProperty;
  if (missingProperty !== undefined) return `${field}.${missingProperty} is required.`;
  if (unknown !== undefined) return `${field}.${unknown} is not a parameter of this action.`;
  if (allowedValues !== undefined) return `${field} must be one of ${JSON.stringify(allowedValues)}.`;
  return `${field} ${message ?? 'is not valid'}.`;
}

/** Throws when the schema is wrong. Its result throws an `invalid_params` refusal when the params are. */
export function compileParams(schema: JsonObject): (params: JsonObject) => void {
  if ('$async' in schema) throw new Error('unknown keyword: "$async"');
  const validate = compilerFor(schema).compile(schema);
  return (params) => {
    if (validate(params)) return;
    throw new Refusal('invalid_params', [...new Set(validate.errors?.slice(-5).map(describe))].join(' '));
  };
}
