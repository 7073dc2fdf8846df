// Outlive with its journal and views in a private PostgreSQL cluster, set up as DBOS's is.
import { startPostgres } from '../postgres.mjs';
import outlive from './outlive.mjs';

let postgres;

export default {
  ...outlive,
  notRetained: /pg_wal/,
  async start(providerUrl, { port, dir }) {
    postgres = await startPostgres(dir, port);
    await outlive.start(providerUrl, { port: port + 1, dir, journal: postgres.url });
  },
  counters: () => postgres.counters(),
  async stop() {
    await outlive.stop();
    await postgres?.stop();
  },
};
