/** `node:sqlite` gives SQLite's extended result code as a number, and better-sqlite3 by name. */
const NAMES: Record<number, string> = {
  5: 'BUSY',
  8: 'READONLY',
  10: 'IOERR',
  11: 'CORRUPT',
  13: 'FULL',
  14: 'CANTOPEN',
  26: 'NOTADB',
  778: 'IOERR_WRITE',
};

function codeOf(error: unknown): string {
  const { code, errcode } = error as { code?: string; errcode?: number };
  if (errcode !== undefined) return NAMES[errcode] ?? NAMES[errcode & 0xff] ?? '';
  return code?.replace(/^SQLITE_/, '') ?? '';
}

export const isBusy = (error: unknown): boolean => codeOf(error).startsWith('BUSY');

/** Whether a COMMIT that failed so is sure not to turn up later: its last frame never reached the log. */
export const leftNoTrace = (error: unknown): boolean => ['FULL', 'IOERR_WRITE'].includes(codeOf(error));

const CAUSES: [RegExp, string][] = [
  [/^(FULL|ENOSPC|EDQUOT)/, 'the disk is full'],
  [/^IOERR/, 'the disk is full, over its quota or failing'],
  [/^BUSY/, 'another process keeps it locked'],
  [/^CORRUPT/, 'the file is corrupt'],
  [/^NOTADB/, 'the file is corrupt, or is not a SQLite database'],
  [/^(READONLY|EACCES|EPERM|EROFS)/, 'the file or its folder is not writable'],
  [/^CANTOPEN/, 'it is not a file, or it or its folder is not writable'],
  [/^(ENOTDIR|EEXIST)/, 'a file stands where its folder should be'],
];

/** The cause in a user's words, followed by the driver's. */
export function explain(error: unknown): string {
  const { message } = error as Error;
  const cause = CAUSES.find(([pattern]) => pattern.test(codeOf(error)))?.[1];
  return cause ? `${cause} (${message})` : message;
}
