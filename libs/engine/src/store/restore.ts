import { restoreMark, SYSTEM, type Access, type Pause } from '@outlive/domain';
import type { Services } from '../services.js';

export const restorePauseOf = ({ pauses }: Access): Pause | undefined =>
  [...pauses.values()].findLast(({ restore }) => restore);

/** For a copy that Outlive did not make. A restart, or another replica, finds the pause in force and adds none. */
export async function markRestored({ access, runtime }: Services): Promise<void> {
  const mark = restoreMark(`pause_${runtime.uuid().replaceAll('-', '')}`, 'The server was started with --restored.');
  await access.change(SYSTEM, (current) => (restorePauseOf(current) ? [] : [mark]));
}
