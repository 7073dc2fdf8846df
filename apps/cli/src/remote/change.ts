import { Failure, type Call, type Connection } from '@outlive/client';

/** A command is never repeated by itself after a lost answer: `check` is how the user finds out whether it counted. */
export async function change<Answer>(connection: Connection, path: string, call: Call, check: string): Promise<Answer> {
  try {
    return await connection.send<Answer>('POST', path, { ...call, once: true });
  } catch (error) {
    if (error instanceof Failure && error.mayHaveLanded) error.message += ` It may have counted: see \`${check}\`.`;
    throw error;
  }
}
