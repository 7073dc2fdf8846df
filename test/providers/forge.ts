import { eventually } from '../support/index.js';

/** Calls a forge's API directly, as the people who use it would. */
export const client = (url: string, authorization: string) => async (method: string, path: string, body?: object) => {
  const headers = { authorization, 'content-type': 'application/json' };
  const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
  return text === '' ? null : JSON.parse(text);
};

export const GITEA = { url: process.env.OUTLIVE_TEST_GITEA_URL, token: process.env.OUTLIVE_TEST_GITEA_TOKEN };
const gitea = client(`${GITEA.url}/api/v1`, `token ${GITEA.token}`);

/** In a repository of its own. */
export async function giteaPull() {
  const repo = `r-${crypto.randomUUID()}`;
  const call = (method: string, path: string, body?: object) => gitea(method, `/repos/bot/${repo}${path}`, body);
  const commit = async (file: string, branch: string, more?: object): Promise<string> =>
    (await call('POST', `/contents/${file}`, { branch, content: btoa(file), ...more })).commit.sha;
  const isMergeable = () => eventually('Gitea to check it', async () => (await call('GET', '/pulls/1')).mergeable);

  await gitea('POST', '/user/repos', { name: repo, auto_init: true, default_branch: 'main' });
  const head = await commit('change.txt', 'main', { new_branch: 'topic' });
  await call('POST', '/pulls', { head: 'topic', base: 'main', title: 'A change' });
  await isMergeable();
  return {
    repo,
    call,
    commit,
    isMergeable,
    params: { owner: 'bot', repo, index: 1, head_commit_id: head, base: 'main', Do: 'squash' },
    /** What main has gained, newest first. */
    gained: async (): Promise<any[]> => (await call('GET', '/commits?sha=main&stat=false')).slice(0, -1),
  };
}
