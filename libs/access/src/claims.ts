import { compileCondition, compileExpression, compileText, type OidcConfig } from '@outlive/config';
import { type JsonObject, type Principal, Refusal, ROLES, SYSTEM } from '@outlive/domain';

const MAX_ID_LENGTH = 255;
/** They are stored with each approval. */
const MAX_GROUPS = 500;

/** In a relation, `#` makes a set of a name, so no claim may bring one. */
const escape = (name: string): string => name.replace(/[%#\s\p{Cc}]/gu, encodeURIComponent);

const refuse = (cause: string): Refusal => new Refusal('unauthenticated', `This token is genuine, but ${cause}.`);

function evaluate<T>(key: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw refuse(`oidc.${key} cannot be worked out from its claims: ${(error as Error).message}`);
  }
}

/** Who a verified token's claims describe. `reserved` are the ids of the configured principals. Throws a refusal. */
export function compileClaims(oidc: OidcConfig, reserved: readonly string[]): (claims: JsonObject) => Principal {
  const idOf = compileText(oidc.id);
  const groupsOf = compileExpression(oidc.groups);
  const grants = ROLES.map((role) => ({ role, holds: compileCondition(oidc.roles[role] ?? 'false') }));

  return (claims) => {
    const id = escape(evaluate('id', () => idOf({ claims })) ?? '');
    // A bare prefix means an empty claim, which many people could share.
    if (id === '' || id.endsWith(':') || id.length > MAX_ID_LENGTH) {
      throw refuse(`oidc.id gives no id of 1 to ${MAX_ID_LENGTH} characters for it`);
    }
    if (id === SYSTEM || reserved.includes(id)) {
      throw refuse(`its id, ${id}, belongs to a principal in the configuration, who signs in only with a key`);
    }

    // Some issuers give a lone group as text.
    const groups = [evaluate('groups', () => groupsOf({ claims })) ?? []].flat();
    if (!groups.every((group) => typeof group === 'string')) throw refuse('oidc.groups gives no list of names for it');
    if (groups.length > MAX_GROUPS) throw refuse(`it has over ${MAX_GROUPS} groups. Filter them in oidc.groups`);

    const errors: string[] = [];
    const granted = grants.filter(({ holds }) => {
      try {
        return holds({ claims, groups });
      } catch (error) {
        errors.push(` ${(error as Error).message}.`);
        return false;
      }
    });
    // Every role may read, so somebody with none stays outside.
    if (granted.length === 0) {
      throw new Refusal('forbidden', `${id} is signed in, but oidc.roles gives them no role.${errors.join('')}`);
    }
    return {
      id,
      roles: granted.map(({ role }) => role),
      actions: null,
      groups: Array.from(new Set(groups), (group) => `group:${escape(group)}#member`),
    };
  };
}
