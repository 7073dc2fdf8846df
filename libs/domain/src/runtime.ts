/** Time and chance, injected so that a seeded simulation can run the real engine. */
export interface Runtime {
  /** Wall clock, in milliseconds since 1970. */
  now(): number;
  /** Milliseconds on a clock that never steps. */
  monotonic(): number;
  /** Calls back once after `ms`. The result cancels it. */
  after(ms: number, callback: () => void): () => void;
  /** In [0, 1). */
  random(): number;
  uuid(): string;
}

/** The part of pino that libraries use. */
export interface Log {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}
