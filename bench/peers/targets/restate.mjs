// Restate: the server's own ingress with an idempotency key, and one handler with one ctx.run.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import http2 from 'node:http2';
import { createRequire } from 'node:module';
import net from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { HOST, Workers, call, end, isWorker, launch, until, url, workerMain } from '../lib.mjs';
import { makeStep } from '../step.mjs';

const settings = { partitions: Number(process.env.RESTATE_PARTITIONS ?? 1) };
let server, workers, balancer, ingressPort, adminPort;

export default {
  settings,

  async start(providerUrl, { port, dir, cuts }) {
    // The server looks for a newer release at every start, even with telemetry off.
    if (
      Object.values(networkInterfaces())
        .flat()
        .some((address) => !address.internal)
    ) {
      throw new Error('Restate checks for updates at start: run this through ./isolated.sh');
    }
    [ingressPort, adminPort] = [port, port + 1];
    const configFile = join(dir, 'restate.toml');
    writeFileSync(
      configFile,
      `base-dir = ${JSON.stringify(join(dir, 'restate'))}
       listen-mode = "tcp"
       bind-ip = "${HOST}"
       bind-port = ${port + 2}
       advertised-host = "${HOST}"
       disable-telemetry = true
       disable-prometheus = true
       log-filter = "error"
       default-num-partitions = ${settings.partitions}
       [ingress]
       bind-address = "${HOST}:${ingressPort}"
       [admin]
       bind-address = "${HOST}:${adminPort}"
       disable-web-ui = true`,
    );
    // The binary itself, not the npm wrapper, so that no idle Node process is counted.
    const binary = `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`;
    server = launch(createRequire(import.meta.url).resolve(binary), ['--no-logo', '-c', configFile], { cwd: dir });
    workers = new Workers(import.meta, port + 3, { providerUrl, dir }, { RESTATE_LOGGING: 'ERROR' });
    await workers.add();

    // Restate calls one address a deployment, so a takeover needs a load balancer behind it.
    if (cuts) balancer = await forwardToNewestWorker(port + 5);
    const uri = url(cuts ? port + 5 : workers.newest.port);
    await until('registration', () => call(url(adminPort, '/deployments'), { uri }));
    await until('the ingress', () => call(url(ingressPort, '/Effects/ready'), {}));
  },

  run: (key, style) => call(url(ingressPort, '/Effects/run'), { key, style }, { 'idempotency-key': key }),

  async stop() {
    balancer?.close();
    await Promise.all([workers?.stop(), end(server)]);
  },

  workers: () => workers,

  async status(key) {
    const query = `select * from sys_invocation where idempotency_key = '${key}'`;
    const [row] = (await call(url(adminPort, '/query'), { query })).rows;
    const final = row.status === 'completed';
    const result = row.completion_result === 'success' ? await this.run(key) : undefined;
    return { final, shown: final ? `completed/${row.completion_result}` : row.status, outcome: result?.outcome };
  },
};

async function forwardToNewestWorker(port) {
  const forwarder = net.createServer({ noDelay: true }, (socket) => {
    pipeline(socket, net.connect({ host: HOST, port: workers.newest.port, noDelay: true }), socket, () => {});
  });
  await once(forwarder.listen(port, HOST), 'listening');
  return forwarder;
}

if (isWorker(import.meta)) {
  await workerMain(async (config) => {
    const restate = await import('@restatedev/restate-sdk');
    const step = makeStep(config);
    const service = restate.service({
      name: 'Effects',
      handlers: {
        ready: async () => true,
        run: (ctx, input) =>
          input.style === 'once'
            ? ctx.run('send', () => step(input), { maxRetryAttempts: 1 })
            : ctx.run('send', () => step(input)),
      },
    });
    const endpoint = http2.createServer(restate.createEndpointHandler({ services: [service] }));
    await once(endpoint.listen(config.port, HOST), 'listening');
  });
}
