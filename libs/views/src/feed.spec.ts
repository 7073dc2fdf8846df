import { Feed } from './feed.js';
import { CONFIRMED, propose, Scene } from './spec/scene.js';

let scene: Scene;
beforeEach(() => (scene = new Scene()));
afterEach(() => scene.close());

test('a reader who falls behind what is kept misses nothing, and goes on live', async () => {
  const journal = await scene.journal();
  const projector = scene.project(journal, await scene.views());
  const feed = new Feed(projector, journal, 8);
  const reader = feed.follow(null, new AbortController().signal);
  await reader.next();

  const expected: string[] = [];
  const told: string[] = [];
  for (const count of [1, 20, 1, 1, 7]) {
    for (let made = 0; made < count; made++) {
      const id = await propose(journal, `key-${expected.length}`, CONFIRMED);
      expected.push(...[0, 1, 2, 3, 4].map((revision) => `${id} ${revision}`));
    }
    await projector.caughtUp();
    expect(feed['recent'].length).toBeLessThanOrEqual(8);
    while (told.length < expected.length) {
      const { value } = await reader.next();
      told.push(...value!.changes.map(({ operation, revision }) => `${operation} ${revision}`));
    }
  }
  expect(told).toEqual(expected);

  await reader.return();
  await propose(journal, 'unheard');
  await projector.caughtUp();
  expect(feed['recent']).toEqual([]);
});
