/** Every bound of the HTTP API. Sizes of text are in characters, and times in milliseconds. */
export const LIMITS = {
  bodyBytes: 256 * 1024,
  nesting: 32,
  /** Keys, names and ids. */
  name: 255,
  /** Reasons and notes. */
  prose: 4000,
  mapEntries: 32,
  mapValue: 1024,
  obligations: 1000,
  /** Of a lease on work. */
  longestTtl: 7 * 86_400_000,
  waitSeconds: 60,
  defaultPage: 50,
  largestPage: 1000,
  /** Of outcomes over time. */
  buckets: 400,
  requestsInProgress: 4096,
  /** Less than the whole, so that one runaway agent cannot shut out the operator who would pause it. */
  requestsPerPrincipal: 2048,
  feeds: 256,
  feedsPerPrincipal: 64,
  /** How long a feed stays open, read or not. */
  feedTime: 600_000,
  /** Keeps proxies from closing a quiet feed. */
  feedHeartbeat: 15_000,
  headersTime: 10_000,
  /** To receive a request, not to answer it. */
  requestTime: 30_000,
  /** How long a stopping server waits for slow clients. */
  drainTime: 5000,
  /** How long the journal has to answer a readiness probe. */
  probeTime: 2000,
} as const;
