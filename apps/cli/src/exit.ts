/** Every error ends with 2, so that a script can take 1 for a finding and nothing else. */
export const EXIT = { fine: 0, foundSomething: 1, couldNotRun: 2 } as const;

/** Ends the process with one message. OUTLIVE_LOG_LEVEL=debug adds the stack, for reporting a fault in Outlive itself. */
export async function fail(error: unknown): Promise<never> {
  const { message, stack } = error instanceof Error ? error : new Error(String(error));
  const text = process.env.OUTLIVE_LOG_LEVEL === 'debug' ? stack : message;
  await new Promise((written) => process.stderr.write(`outlive: ${text}\n`, written));
  process.exit(EXIT.couldNotRun);
}
