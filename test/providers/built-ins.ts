import { accepted, type Api } from '../support/index.js';

/** Amounts over 50,000 wait for approval. */
export const builtIn = (use: string, contract?: object, more?: object) => ({
  use,
  provider: use.split('.')[0],
  policy: [{ when: 'has(params.amount) && params.amount > 50000', then: 'require_approval' }, { then: 'allow' }],
  contract: { timeout: '30s', backoff: { min: '50ms', max: '300ms' }, ...contract },
  ...more,
});

let keys = 0;

/** Under a new key, unless `more` has one. */
export const propose = (server: Api, action: string, params: object, more?: object) =>
  server.call('POST', '/v1/operations', { action, key: `key-${keys++}`, params, ...more });

export const create = async (...args: Parameters<typeof propose>) => accepted(await propose(...args), 201);

/** A suite whose service is missing is skipped on a developer's machine, and fails in CI. */
export function describeWith(isThere: boolean, howToGetIt: string) {
  if (!isThere && process.env.CI) throw new Error(`A service is missing. See ${howToGetIt}.`);
  return isThere ? describe : describe.skip;
}
