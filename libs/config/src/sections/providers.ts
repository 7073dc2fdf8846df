import { integer, named, object, oneOf, optional, positiveDuration, type Reader, text } from '../reading/readers.js';
import type { Setting } from '../reading/setting.js';
import type {
  Endpoint,
  ForgeProviderConfig,
  HttpProviderConfig,
  ProviderConfig,
  StripeProviderConfig,
} from '../types.js';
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
  const read = setting.liveText();
  checkHeaderValue(setting, read().trim());
  return read;
});

/** Gives the same object until a value changes. */
function current(sources: Record<string, () => string>): Endpoint['headers'] {
  const entries = Object.entries(sources);
  let latest: Record<string, string> = {};
  return () => {
    for (const [name, read] of entries) {
      const value = read().trim();
      if (latest[name] !== value) latest = { ...latest, [name]: value };
    }
    return latest;
  };
}

const secret: Reader<() => string> = (setting) => {
  if (/[^!-~]/.test(text(setting))) setting.fail('this must be one word of ASCII.');
  const read = setting.liveText();
  return () => read().trim();
};

const secretKey: Reader<() => string> = (setting) =>
  text(setting).startsWith('pk_')
    ? setting.fail('this is a publishable key. Use a secret (sk_…) or a restricted (rk_…) one.')
    : secret(setting);

/** The keys of every provider that is reached over HTTP. */
const endpoint = {
  type: text,
  url,
  concurrency: optional(integer(1, 10_000), 64),
  rateLimit: optional(object({ requests: integer(1, 1_000_000), per: positiveDuration })),
};

function http(setting: Setting, name: string): HttpProviderConfig {
  const fields = object({ ...endpoint, headers: optional(liveHeaders, {}) })(setting);
  return { ...fields, name, type: 'http', headers: current(fields.headers) };
}

function stripe(setting: Setting, name: string): StripeProviderConfig {
  const { apiKey, ...fields } = object({
    ...endpoint,
    url: optional(url, 'https://api.stripe.com'),
    apiKey: secretKey,
    webhookSecret: optional(secret),
  })(setting);
  return {
    ...fields,
    name,
    type: 'stripe',
    url: fields.url.replace(/\/v1$/, ''),
    headers: current({ Authorization: () => `Bearer ${apiKey()}` }),
    live: apiKey().includes('_live_'),
  };
}

function github(setting: Setting, name: string): ForgeProviderConfig {
  const { token, ...fields } = object({ ...endpoint, url: optional(url, 'https://api.github.com'), token: secret })(
    setting,
  );
  return { ...fields, name, type: 'github', headers: current({ Authorization: () => `Bearer ${token()}` }) };
}

/** It has no default address: the token of one server must not go to another. */
function gitea(setting: Setting, name: string): ForgeProviderConfig {
  const { token, ...fields } = object({ ...endpoint, token: secret })(setting);
  return {
    ...fields,
    name,
    type: 'gitea',
    url: fields.url.replace(/\/api\/v1$/, ''),
    headers: current({ Authorization: () => `token ${token()}` }),
  };
}

const BY_TYPE = { http, stripe, github, gitea };
const type = oneOf(Object.keys(BY_TYPE) as ProviderConfig['type'][]);

export const providers = named((setting, name): ProviderConfig =>
  BY_TYPE[type(setting.members().get('type') ?? setting.absent('type'))](setting, name),
);
