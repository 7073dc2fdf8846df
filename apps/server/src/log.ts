import type { LoggerService } from '@nestjs/common';
import { SetupError, type Log } from '@outlive/domain';
import { pino } from 'pino';

const LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];

/** JSON lines on standard output, at the level that OUTLIVE_LOG_LEVEL names. */
export function createLog(): Log {
  const level = process.env.OUTLIVE_LOG_LEVEL?.toLowerCase() || 'info';
  if (!LEVELS.includes(level))
    throw new SetupError(`OUTLIVE_LOG_LEVEL is "${level}". Use one of ${LEVELS.join(', ')}.`);
  // Written at once, so that a crash loses no line; a log that cannot be written must not stop the server.
  const destination = pino.destination({ sync: true, maxLength: 1024 * 1024 }).on('error', () => {});
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (name) => ({ level: name }) },
    },
    destination,
  );
}

/** Nest's account of its own start-up is left out. */
export const nestLogger = (log: Log): LoggerService => ({
  log: () => {},
  warn: (message: unknown) => log.warn({}, String(message)),
  error: (message: unknown, stack?: unknown) => log.error({ stack }, String(message)),
});
