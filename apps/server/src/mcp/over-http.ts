import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { Connection } from '@outlive/client';
import type { FastifyReply, FastifyRequest, InjectOptions } from 'fastify';
import { onClose } from '../http/on-close.js';
import { mcpServer } from './mcp-server.js';

/** Only a label: nothing connects to it. */
const ORIGIN = 'http://this-replica';

/** Calls this server's own routes without a socket, so that keys, scopes, checks and limits are those of the API. */
function inProcess({ server, headers }: FastifyRequest): Connection {
  return new Connection({
    url: ORIGIN,
    key: headers.authorization!.split(' ').at(-1),
    retrySeconds: 0,
    async fetch(url, init) {
      const answer = await server.inject({
        method: init.method as InjectOptions['method'],
        url: url.slice(ORIGIN.length),
        headers: init.headers as Record<string, string>,
        payload: init.body as string | undefined,
      });
      return new Response(answer.body, { status: answer.statusCode });
    },
  });
}

export async function answerOverHttp(reply: FastifyReply): Promise<void> {
  const { request } = reply;
  const server = mcpServer(inProcess(request));
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  onClose(reply.raw, () => void server.close());

  const headers = new Headers();
  for (const name of ['accept', 'content-type', 'mcp-protocol-version']) {
    const value = request.headers[name];
    if (typeof value === 'string') headers.set(name, value);
  }
  const message = new Request(`${ORIGIN}/mcp`, { method: 'POST', headers });
  const answer = await transport.handleRequest(message, { parsedBody: request.body ?? null });
  const text = await answer.text();
  reply.code(answer.status).headers(Object.fromEntries(answer.headers)).send(text);
}
