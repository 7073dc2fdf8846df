import { reply, scopeOf, scripted, URL } from '../spec/fixtures.js';
import { nextLink } from './link.js';

it.each([
  [undefined, null],
  ['</a>; rel="prev", </b?x=1,2>; rel="next"', '/b?x=1,2'],
  ['</b>;REL=Next', '/b'],
  ['</b>; title="one, <two>; rel=next"; rel="last"', null],
  ['</a>; rel=next-archive,</b>; crossorigin; rel = "last next"', '/b'],
])('reads the next link of %s', (header, next) => expect(nextLink(header)).toBe(next));

describe('a lookup', () => {
  const lookup = { request: { path: '/credits' }, records: 'response.body', match: 'record == operation.id' };
  const page = (link: string | null, ...records: string[]) => reply(200, records, link ? { link } : {});

  async function search(pages, more: object = { paging: 'link' }) {
    const { contract, requests } = scripted({ lookup: { ...lookup, ...more } }, pages);
    const found = await contract.search({ ...scopeOf(), providerId: null, firstAttemptAt: 0, state: null });
    return { found, urls: requests.map(({ url }) => url) };
  }

  it('follows absolute and relative links to the end', async () => {
    const pages = [page(`<${URL}/more?p=2#top>; rel=next`), page('<?p=3>; rel=next'), page(null, 'op_1')];
    expect(await search(pages)).toMatchObject({
      found: { complete: true, records: [{ record: 'op_1' }] },
      urls: [`${URL}/credits`, `${URL}/more?p=2`, `${URL}/more?p=3`],
    });
  });

  it.each([
    ['leads to another origin', '<//127.0.0.1:10/v1>; rel=next', /another origin/, 1],
    ['cannot be read', '/page/2; rel=next', /cannot be read/, 1],
    ['goes in a circle', '<?p=2>; rel=next', /no end/, 2],
  ])('proves nothing when a link %s', async (_, link, detail, requests) => {
    const { found, urls } = await search(() => page(link));
    expect(found).toEqual({ complete: false, detail: expect.stringMatching(detail) });
    expect(urls).toHaveLength(requests);
  });

  it('proves no absence from the first page of a longer list', async () => {
    const { found } = await search([page('<?p=2>; rel=next')], {});
    expect(found).toEqual({ complete: false, detail: expect.stringContaining('paging: link') });
  });
});
