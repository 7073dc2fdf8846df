import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { LIMITS } from '../limits.js';
import type { Gate } from './gate.js';
import { parseJsonBody } from './json-body.js';
import { answerBrokenConnection, sendProblem } from './problem.js';

/** Fastify, with the API's limits and its gate. */
export function httpAdapter(gate: Gate): FastifyAdapter {
  const adapter = new FastifyAdapter({
    bodyLimit: LIMITS.bodyBytes,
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

  // Every body is JSON, whatever it is labelled: `curl -d` calls it a form. Keys never travel in cookies, so a page
  // on another site gains nothing by this.
  fastify.removeAllContentTypeParsers();
  for (const type of ['application/json', '*']) {
    fastify.addContentTypeParser(type, { parseAs: 'buffer' }, (request, bytes: Buffer, done) => {
      // `routeOptions` is built anew at each use, so the address is asked first.
      if (request.url.startsWith('/v1/providers/') && request.routeOptions.config.signed) return done(null, bytes);
      let body;
      try {
        // A tool's arguments meet the limits in the call that it makes, so that the model is told what to correct.
        body = parseJsonBody(bytes, request.url !== '/mcp');
      } catch (error) {
        return done(error as Error);
      }
      done(null, body);
    });
  }
  return adapter;
}
