import { Keyring } from '@outlive/access';
import type { Config } from '@outlive/config';
import type { Principal } from '@outlive/domain';

/** Who presents this bearer token, or null. An answer that needs no waiting is given without a promise. */
export type Authenticate = (token: string) => Principal | null | Promise<Principal | null>;

export function authenticator(config: Config): Authenticate {
  const keyring = new Keyring(config.principals);
  return (token) => keyring.holderOf(token);
}
