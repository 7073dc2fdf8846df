import { OutliveError } from './error.js';

export interface ClientOptions {
  /** One replica or several. By default OUTLIVE_URL, where commas separate them, or else http://127.0.0.1:7411. */
  url?: string | readonly string[];
  /** An API key or a token; OUTLIVE_KEY by default. A function is asked before every request. */
  key?: string | (() => string | Promise<string>);
  /** How long a call is repeated after its first failure; 30 by default. Every replica is tried at least once. */
  retrySeconds?: number;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

const DEFAULT_URL = 'http://127.0.0.1:7411';

/** Not every runtime that has `fetch` has an environment. */
export const fromEnvironment = (name: string): string | undefined =>
  typeof process === 'undefined' ? undefined : process.env[name] || undefined;

export function replicasOf(given: ClientOptions['url'] = fromEnvironment('OUTLIVE_URL') ?? DEFAULT_URL): string[] {
  const texts = (typeof given === 'string' ? given.split(',') : given).map((text) => text.trim()).filter(Boolean);
  return (texts.length > 0 ? texts : ['']).map((text) => {
    const url = URL.canParse(text) ? new URL(text) : null;
    if (text.includes('@')) {
      throw new OutliveError('wrong_url', "Outlive's URL must not hold a user or a password; the key goes separately.");
    }
    if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash) {
      throw new OutliveError('wrong_url', `${JSON.stringify(text)} is not a URL such as ${DEFAULT_URL}.`);
    }
    return url.href.replace(/\/+$/, '');
  });
}

/** Checked here, because `fetch` would quote a bad key in its error. */
export function checkedKey(given: string | undefined): string {
  const key = given?.trim();
  if (!key) throw new OutliveError('unauthenticated', 'There is no key for Outlive: set OUTLIVE_KEY.');
  if (/^[!-~]+$/.test(key)) return key;
  throw new OutliveError('unauthenticated', 'The key for Outlive holds a space or a character that no key has.');
}

export function checkedSeconds(name: string, value: number): number {
  if (typeof value === 'number' && value >= 0) return value;
  throw new OutliveError('invalid_request', `${name} must be a number of seconds, 0 or more.`);
}
