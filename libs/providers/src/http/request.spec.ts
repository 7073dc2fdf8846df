import { canonical } from '@outlive/domain';
import fc from 'fast-check';
import { scopeOf, scripted, URL as BASE } from '../spec/fixtures.js';

const render = (request, params = {}) =>
  scripted({ request: { path: '/', ...request } }).contract.render(scopeOf(params));

it('renders the request with its provider key and without credentials', () => {
  const { contract } = scripted({
    request: {
      path: '/a b/{{ params.a }}/',
      query: { n: 1, none: '{{ null }}' },
      json: { n: '{{ params.n }}', a: true },
    },
    idempotency: { header: 'Idempotency-Key', retention: '1h' },
  });
  expect(contract.render(scopeOf({ a: 'x/y', n: 5 }))).toEqual({
    method: 'POST',
    url: `${BASE}/a%20b/x%2Fy/?n=1`,
    headers: { 'content-type': 'application/json', 'idempotency-key': 'op_1' },
    body: '{"a":true,"n":5}',
  });
  expect(contract.terms).toMatchObject({ keyRetention: 3_600_000, hasLookup: false, authoritativeAfter: null });
});

it('writes nested fields with brackets', () => {
  const { body, headers } = render(
    { form: { meta: '{{ params.meta }}', 'a[b]': 1 } },
    { meta: { l: [{ x: 1 }, '&'], n: null } },
  );
  expect(headers['content-type']).toBe('application/x-www-form-urlencoded');
  expect([...new URLSearchParams(body)].flat()).toEqual(['a[b]', '1', 'meta[l][0][x]', '1', 'meta[l][1]', '&']);
});

it('keeps text as text in a path, a query and a body', () => {
  const { contract } = scripted({
    request: { path: '/a/x{{ params.a }}', query: { a: '{{ params.a }}' }, json: ['{{ params.a }}'] },
  });
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.string({ unit: 'binary' })), (a) => {
      const request = contract.render(scopeOf({ a }));
      const { pathname, searchParams } = new URL(request.url);
      expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'v1', 'a', `x${a}`]);
      expect([[...searchParams], JSON.parse(request.body)]).toEqual([[['a', a]], [a]]);
    }),
    { seed: 1 },
  );
});

it.each(['json', 'form'])("gives the same %s for the journal's copies of the action and the params", (body) => {
  const { contract, stored } = scripted({
    request: { path: '/', query: { z: 1, a: 2 }, [body]: { z: '{{ params }}', a: 1 } },
  });
  const params = JSON.parse('{"z":1,"10":2,"9":3,"__proto__":{"y":1,"constructor":2}}');
  expect(stored.render(scopeOf(JSON.parse(canonical(params))))).toEqual(contract.render(scopeOf(params)));
  expect(contract.render(scopeOf(params)).body).toContain('__proto__');
});

it.each([
  [{ path: '/a/{{ params.a }}' }, '..'],
  [{ path: '/a/.{{ params.a }}/b' }, '.'],
  [{ path: '/a/{{ params.a }}' }, ''],
  [{ path: '/a/{{ params.a }}' }, null],
  [{ path: '/a/{{ params.a }}' }, '\ud800'],
  [{ path: '/a/{{ params.missing }}' }, 1],
  [{ headers: { 'X-A': '{{ params.a }}' } }, 'a\r\nb: c'],
  [{ headers: { 'X-A': '{{ params.a }}' } }, '€'],
  [{ form: { meta: '{{ params.a }}' } }, { 'a][b': 1 }],
])('refuses %j with %j', (request, a) => {
  expect(() => render(request, { a })).toThrow(expect.objectContaining({ code: 'invalid_params' }));
});

it('never leaves the provider key out', () => {
  const idempotency = { header: 'Key', retention: '1h', value: '{{ params.keyed ? operation.id : null }}' };
  expect(() => scripted({ idempotency }).contract.render(scopeOf({ keyed: false }))).toThrow('provider key');
});
