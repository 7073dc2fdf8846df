import { integer, named, object, oneOf, optional, type Reader, text } from '../reading/readers.js';
import type { ProviderConfig } from '../types.js';
import { checkHeaderValue, headers } from './headers.js';

const url: Reader<string> = (setting) => {
  const given = text(setting);
  if (!/^https?:\/\//i.test(given) || !URL.canParse(given))
    setting.fail('this must be an http:// or https:// address.');
  const { origin, pathname, username, password, search, hash } = new URL(given);
  if (username || password) setting.fail('the url is stored in the journal. Put credentials in `headers`.');
  if (search || hash) setting.fail("this must have no query or fragment. Use a request's `query`.");
  return origin + pathname.replace(/\/+$/, '');
};

const liveHeaders = headers((setting) => {
  const current = setting.liveText();
  checkHeaderValue(setting, current().trim());
  return current;
});

/** Gives the same object until a value changes. */
const credentials: Reader<ProviderConfig['headers']> = (setting) => {
  const sources = Object.entries(optional(liveHeaders, {})(setting)) as [string, () => string][];
  let latest: Record<string, string> = {};
  return () => {
    for (const [name, current] of sources) {
      const value = current().trim();
      if (latest[name] !== value) latest = { ...latest, [name]: value };
    }
    return latest;
  };
};

const provider = object<Omit<ProviderConfig, 'name'>>({
  type: oneOf(['http']),
  url,
  headers: credentials,
  concurrency: optional(integer(1, 10_000), 64),
});

export const providers = named((setting, name): ProviderConfig => ({ name, ...provider(setting) }));
