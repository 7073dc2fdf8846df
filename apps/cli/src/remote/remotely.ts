import type { Connection } from '@outlive/client';
import { printable } from '../terminal/printable.js';

export const ENVIRONMENT_HELP = `
Environment:
  OUTLIVE_URL  the server, or several with commas between (default: http://127.0.0.1:7411)
  OUTLIVE_KEY  your key or token
`;

/** Long enough to ride out a 429 or a 503, and short enough for someone who waits at a prompt. */
const RETRY_SECONDS = 2;

/** Runs a command that talks to a server. A refusal may quote what users wrote. */
export async function remotely(run: (connection: Connection) => Promise<void>): Promise<void> {
  const { Connection, OutliveError } = await import('@outlive/client');
  try {
    await run(new Connection({ retrySeconds: RETRY_SECONDS }));
  } catch (error) {
    if (error instanceof OutliveError) error.message = printable(error.message);
    throw error;
  }
}
