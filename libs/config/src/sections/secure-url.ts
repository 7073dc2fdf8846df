import { type Reader, text } from '../reading/readers.js';

export const isLoopback = ({ hostname }: URL): boolean => /^(127(\.\d+){3}|\[::1\]|localhost)$/.test(hostname);

/** Whether nobody on the network can read or change what goes to this address. */
export function isSecure(address: string): boolean {
  const url = URL.canParse(address) ? new URL(address) : null;
  return url !== null && (url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url)));
}

/** Kept as written, since an issuer's name is compared letter by letter. */
export const secureUrl: Reader<string> = (setting) => {
  const given = text(setting);
  if (!isSecure(given)) setting.fail('this must be an https:// address, or http:// on loopback.');
  const { username, password, hash } = new URL(given);
  if (username || password || hash) setting.fail('this must have no credentials and no fragment.');
  return given;
};
