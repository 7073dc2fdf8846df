import type { Json } from '@outlive/domain';
import { analyse, type Reference, type Visible } from '../expressions/syntax.js';
import { splitTemplate } from '../expressions/template.js';
import { json, object, oneOf, optional, type Reader, record, template } from '../reading/readers.js';
import type { Setting } from '../reading/setting.js';
import type { RequestTemplate } from '../types.js';
import { checkHeaderValue, headers } from './headers.js';

const CREDENTIAL = /authorization|^cookie$|(api|access|auth|secret|subscription)[-_]?key|(token|secret|password)$/i;

/** What the templates anywhere in `value` read. */
export function referencesIn(value: unknown): Reference[] {
  if (typeof value === 'string') {
    return splitTemplate(value).flatMap((part) => (typeof part === 'string' ? [] : analyse(part.source).references));
  }
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(referencesIn) : [];
}

export const carriesIdentity = (value: unknown): boolean =>
  referencesIn(value).some(([variable, field]) => variable === 'operation' && field !== 'action');

const literalsOf = (written: string): string =>
  splitTemplate(written)
    .map((part) => (typeof part === 'string' ? part : '_'))
    .join('');

function path(setting: Setting, visible: Visible): string {
  const written = template(visible)(setting).trim();
  const literals = literalsOf(written);
  if (!literals.startsWith('/')) setting.fail('a path begins with "/". It is added to the url of the provider.');
  if (/[?#]/.test(literals)) setting.fail('a path holds no "?" or "#". Use `query`.');
  if (/\/(\.|%2e){1,2}(\/|$)/i.test(literals)) setting.fail('a path holds no "." or ".." segment.');
  return written;
}

function header(setting: Setting, name: string, visible: Visible): string {
  const written = template(visible)(setting).trim();
  // A "client token" made from the operation's identity is a provider key, and no secret.
  if (CREDENTIAL.test(name) && !carriesIdentity(written)) {
    setting.fail(
      "this looks like a credential, and requests are stored in the journal. Move it to the provider's `headers`.",
    );
  }
  checkHeaderValue(setting, literalsOf(written));
  return written;
}

function checkKeys(setting: Setting): void {
  if (setting.kind === 'list') setting.items().forEach(checkKeys);
  if (setting.kind !== 'map') return;
  for (const [key, member] of setting.members()) {
    if (key.includes('{{'))
      member.fail('keys are not filled in. Build the map in one expression: "{{ {params.name: 1} }}".');
    checkKeys(member);
  }
}

export function request(visible: Visible, defaultMethod: 'GET' | 'POST'): Reader<RequestTemplate> {
  const fields = optional(record(json(template(visible))));
  const typed = (setting: Setting): Json => {
    const value = setting.scalar();
    return typeof value === 'string' ? template(visible)(setting) : value;
  };
  const read = object<RequestTemplate>({
    method: optional(oneOf(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE']), defaultMethod),
    path: (setting) => path(setting, visible),
    query: fields,
    headers: optional(headers((setting, name) => header(setting, name, visible))),
    json: optional(json(typed)),
    form: fields,
  });
  return (setting) => {
    const result = read(setting);
    checkKeys(setting);
    const bodies = [result.json, result.form].filter((body) => body !== undefined).length;
    if (bodies > 1) setting.fail('give json or form, not both.');
    if (bodies > 0 && ['GET', 'HEAD'].includes(result.method)) {
      setting.fail(`a ${result.method} has no body. Use \`query\`, or another method.`);
    }
    return result;
  };
}
