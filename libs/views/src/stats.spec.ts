import { CONFIRMED, propose, Scene } from './spec/scene.js';
import { GetFigures, statsHandlers } from './stats.js';

let scene;
beforeEach(() => (scene = new Scene()));
afterEach(() => scene.close());

test('views that are behind answer as they stand, with the age of the first event that they lack', async () => {
  const journal = await scene.journal();
  const projector = scene.project(journal, await scene.views());
  const engine = { store: { journal }, runtime: { now: () => 9000 }, config: { actions: new Map() } };
  const figures = () => new statsHandlers[0](engine, projector).execute(new GetFigures({ actions: null }));
  await propose(journal, 'applied', CONFIRMED, { at: 1000 });
  await projector.caughtUp();
  expect((await figures()).lag).toBe(0);

  await projector.stop();
  await propose(journal, 'first', CONFIRMED, { at: 2000 });
  await propose(journal, 'second', CONFIRMED, { at: 3000 });
  const { lag, totals } = await figures();
  expect(lag).toBe(7000);
  expect(totals).toContainEqual({ at: 0, action: 'credit', name: 'confirmed', count: 1 });
});
