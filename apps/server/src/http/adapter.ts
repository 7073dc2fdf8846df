import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { LIMITS } from '../limits.js';
import type { Gate } from './gate.js';
import { answerBrokenConnection, sendProblem } from './problem.js';
import { readBodies } from './read-body.js';

/** Fastify, with the API's limits and its gate. */
export function httpAdapter(gate: Gate): FastifyAdapter {
  const adapter = new FastifyAdapter({
    requestTimeout: LIMITS.requestTime,
    http: { headersTimeout: LIMITS.headersTime, connectionsCheckingInterval: 1000 },
    // A character may take twelve once it is percent-encoded.
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: LIMITS.name * 12 },
    // The gate has drained by the time Fastify closes.
    forceCloseConnections: true,
    return503OnClosing: false,
    skipMiddie: true,
    clientErrorHandler: answerBrokenConnection,
    frameworkErrors: (error: Error, _request: unknown, reply: unknown) =>
      sendProblem(reply as FastifyReply, 'invalid_request', `${error.message}. Check the address.`),
  });
  const fastify = adapter.getInstance<FastifyInstance>();
  gate.guard(fastify);
  readBodies(fastify);
  return adapter;
}
