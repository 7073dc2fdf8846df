// Stands between a client and a server, and spoils answers on request.
import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Defer } from '../support/index.js';

export interface Passage {
  path: string;
  body: string;
  response: ServerResponse;
  /** Sends the request on, and gives the server's answer. */
  forward: () => Promise<IncomingMessage>;
}

export type Fault = (passage: Passage) => unknown;

export const pass: Fault = async ({ forward, response }) => {
  const answer = await forward();
  answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
};

/** The server does all of its part, and the client hears nothing. */
export const cut: Fault = async ({ forward, response }) => {
  await buffer(await forward());
  response.destroy();
};

export const refuse =
  (status: number, code: string, headers?: object): Fault =>
  ({ response }) =>
    response
      .writeHead(status, { 'content-type': 'application/problem+json', ...headers })
      .end(JSON.stringify({ code, detail: `It is ${code}.` }));

/** One fault for each coming request; after them, `otherwise`. */
export async function relay(to: { url: string }, defer: Defer, ...script: Fault[]) {
  const state = { url: '', script, otherwise: pass, times: [] as number[] };
  const server = createServer(async (incoming, response) => {
    const { method, headers, url: path = '' } = incoming;
    try {
      const body = await buffer(incoming);
      const forward = async () =>
        (await once(request(to.url + path, { method, headers, agent: false }).end(body), 'response'))[0];
      state.times.push(Date.now());
      await (state.script.shift() ?? state.otherwise)({ path, body: body.toString(), response, forward });
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => new Promise((done) => server.close(done).closeAllConnections()));
  state.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return state;
}
