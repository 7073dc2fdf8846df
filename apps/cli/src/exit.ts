export const EXIT = { fine: 0, foundSomething: 1, wrongSetup: 2 } as const;

/** Ends the process with one message. OUTLIVE_LOG_LEVEL=debug adds the stack, for reporting a fault in Outlive itself. */
export async function fail(error: unknown): Promise<never> {
  const { SetupError } = await import('@outlive/domain');
  const { message, stack } = error instanceof Error ? error : new Error(String(error));
  const text = process.env.OUTLIVE_LOG_LEVEL === 'debug' ? stack : message;
  await new Promise((written) => process.stderr.write(`outlive: ${text}\n`, written));
  process.exit(error instanceof SetupError ? EXIT.wrongSetup : EXIT.foundSomething);
}
