import { ROLES, type Role } from '@outlive/domain';
import type { Visible } from '../expressions/syntax.js';
import {
  expression,
  list,
  nonEmpty,
  object,
  oneOf,
  optional,
  type Reader,
  record,
  template,
  text,
} from '../reading/readers.js';
import type { OidcConfig } from '../types.js';
import { secureUrl } from './secure-url.js';

const IN_TOKEN: Visible = { claims: null };

/** Only those with a public key: whoever can check a shared secret can also sign with it. */
const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
];

const id: Reader<string> = (setting) => {
  const given = template(IN_TOKEN)(setting);
  if (!/\{\{.*\bclaims\b/s.test(given)) {
    setting.fail('everyone would have this one id. Fill it from a claim, as in "user:{{ claims.sub }}".');
  }
  return given;
};

const roles: Reader<OidcConfig['roles']> = (setting) => {
  const condition = optional(expression({ ...IN_TOKEN, groups: null }));
  const shape = Object.fromEntries(ROLES.map((role) => [role, condition])) as Record<Role, typeof condition>;
  const given = object<OidcConfig['roles']>(shape)(setting);
  return Object.keys(given).length > 0 ? given : setting.fail('give at least one role, or nobody can sign in.');
};

export const oidc: Reader<OidcConfig | undefined> = optional(
  object<OidcConfig>({
    issuer: secureUrl,
    audience: text,
    algorithms: optional(nonEmpty(list(oneOf(ALGORITHMS))), ALGORITHMS),
    id: optional(id, 'user:{{ claims.sub }}'),
    groups: optional(expression(IN_TOKEN), 'has(claims.groups) ? claims.groups : []'),
    roles,
    clientId: optional(text),
    scope: optional(text, 'openid profile email'),
    params: optional(record(text), {}),
  }),
);
