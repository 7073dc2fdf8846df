import type { Data } from '@outlive/config';
import type { Api } from '../built-in/api.js';
import { idAt, listAt } from '../built-in/fields.js';
import type { Forge, Merge } from './forge.js';

const MAX_PAGES = 100;

export const branchPath = ({ repository, base }: Merge): string =>
  `${repository}/branches/${base.split('/').map(encodeURIComponent).join('/')}`;

/**
 * Every commit that the base branch has gained since `since` (null: all of them), and perhaps some older ones. Throws
 * at the end if that cannot be all. A list goes by date, which anyone can set, so it may show `since` before a newer
 * commit: only the commits' parents tell when none is left.
 */
export async function* commitsSince(api: Api, forge: Forge, merge: Merge, since: string | null): AsyncGenerator<Data> {
  // Listed from a commit, the pages do not shift when the branch moves.
  const tip = idAt((await api.get(branchPath(merge))).body, forge.tipField);
  const parentsOf = new Map<string, string[]>();
  const reach = (from: string | null, except?: Set<string>): Set<string> => {
    const reached = new Set(from === null || except?.has(from) ? [] : [from]);
    for (const sha of reached)
      for (const parent of parentsOf.get(sha) ?? []) if (!except?.has(parent)) reached.add(parent);
    return reached;
  };

  for (let page = 1; page <= MAX_PAGES; page++) {
    if ([...reach(tip, reach(since))].every((sha) => parentsOf.has(sha))) {
      if (since === null || reach(tip).has(since)) return;
      throw new Error(
        `${merge.base} was rewritten since the first attempt, so a merge may have been made and removed.`,
      );
    }
    const { body } = await api.get(`${merge.repository}/commits`, { sha: tip, page, ...forge.commitQuery });
    if (!Array.isArray(body) || body.length === 0)
      throw new Error('The list of commits ends before their history does.');
    for (const commit of body) {
      const parents = listAt(commit, 'parents').map((parent) => idAt(parent, 'sha'));
      parentsOf.set(idAt(commit, 'sha'), parents);
      yield commit;
    }
  }
  throw new Error(`${merge.base} has more than ${MAX_PAGES} pages of commits to search.`);
}
