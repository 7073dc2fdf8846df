// DBOS: a node:http front, one workflow with one step, and a private PostgreSQL cluster.
import { Workers, call, isWorker, serve, url, workerMain } from '../lib.mjs';
import { startPostgres } from '../postgres.mjs';
import { makeStep } from '../step.mjs';

const settings = { poolSize: Number(process.env.DBOS_POOL ?? 10) };
let postgres, workers, client, systemDatabaseUrl;

export default {
  settings,
  notRetained: /pg_wal/, // Recycled, so it does not grow with the number of operations.

  async start(providerUrl, { port, dir }) {
    postgres = await startPostgres(dir, port);
    systemDatabaseUrl = postgres.url;
    workers = new Workers(import.meta, port + 1, { providerUrl, dir, systemDatabaseUrl, ...settings });
    await workers.add();
  },

  run: (key, style) => call(url(workers.newest.port), { key, style }),

  async stop() {
    await (await client)?.destroy();
    client = undefined;
    await workers?.stop();
    await postgres?.stop();
  },

  counters: () => postgres.counters(),

  // Every worker has the default executor id, so a new one recovers all pending workflows at launch.
  workers: () => workers,

  async status(key) {
    client ??= import('@dbos-inc/dbos-sdk').then((sdk) => sdk.DBOSClient.create({ systemDatabaseUrl }));
    const { status, output: result } = await (await client).getWorkflow(key);
    return { final: !['PENDING', 'ENQUEUED'].includes(status), shown: status, outcome: result?.outcome };
  },
};

if (isWorker(import.meta)) {
  await workerMain(async (config) => {
    const { DBOS } = await import('@dbos-inc/dbos-sdk');
    const step = makeStep(config);
    // Step retries are off by default, so the styles "plain" and "once" are the same here.
    const effect = DBOS.registerWorkflow((input) => DBOS.runStep(() => step(input), { name: 'send' }), {
      name: 'effect',
    });
    DBOS.setConfig({
      name: 'peers',
      systemDatabaseUrl: config.systemDatabaseUrl,
      systemDatabasePoolSize: config.poolSize,
      enableOTLP: false,
      logLevel: 'error',
    });
    await DBOS.launch();
    await serve(config.port, (input) => DBOS.withNextWorkflowID(input.key, () => effect(input)));
  });
}
