// What a provider of `type: module` exports. Users import these types from `outlive/module`.

export interface Call<Context, Params> {
  /** As they were validated and approved. */
  params: Params;
  /** The same for every attempt. Store `id` with the effect, in the same transaction. */
  operation: { id: string; uuid: string; action: string; key: string };
  /** What `open` gave. */
  context: Context;
  /** Aborts at the contract's `timeout`. Begin and commit nothing after that. */
  signal: AbortSignal;
}

export interface LookupCall<Context, Params> extends Call<Context, Params> {
  /** `firstAttemptAt` is in RFC 3339. */
  operation: Call<Context, Params>['operation'] & { providerId: string | null; firstAttemptAt: string };
  /** As the first attempt found it, where the contract has a preflight. */
  state?: Record<string, unknown>;
}

/** What one attempt came to. Throwing, or giving anything else, is `unknown`. */
export type Answer =
  | {
      /** `pending`: the other side has it, and is not done. */
      finding: 'committed' | 'pending';
      id: string | number;
      /** Whether an earlier attempt had made this effect. */
      replayed?: boolean;
      /** Any JSON, kept as evidence. */
      result?: unknown;
    }
  | {
      /** `failed` and `retryable` both promise that this attempt had no effect, and never will. */
      finding: 'failed' | 'retryable' | 'unknown';
      detail?: string;
    };

/** An effect that carries the operation's identity. */
export interface Found {
  finding: 'committed' | 'pending' | 'failed';
  id: string | number;
  result?: unknown;
}

export interface Effect<Context = undefined, Params = Record<string, unknown>> {
  /** Called once for each attempt. It must not retry by itself. */
  send(call: Call<Context, Params>): Answer | Promise<Answer>;
  /** Every effect of this operation. Changes nothing, and throws unless it has seen them all. */
  lookup?(call: LookupCall<Context, Params>): Found[] | Promise<Found[]>;
  /** Changes nothing. The contract's `preflight` sees the result, which is any JSON, as `response.body`. */
  preflight?(call: Call<Context, Params>): unknown;
}

/** The file's default export. */
export interface Module<Context = undefined, Params = Record<string, unknown>> {
  /** Called before the first call, with the provider's `settings`. If it throws, nothing is sent. */
  open?(settings: Record<string, string>): Context | Promise<Context>;
  effects: Record<string, Effect<Context, Params>>;
}
