import { SetupError } from '@outlive/domain';

const DEFAULT_TIMEOUT = 10_000;

export interface Address {
  /** Host, port and database: all of it that a message may show. */
  name: string;
  /** For one statement, in milliseconds. */
  timeout: number;
}

export function readAddress(url: string): Address {
  // A socket's address has a user but no host.
  const parsed = URL.parse(url.replace('@/', '@localhost/'));
  // An unescaped "/", "?" or "#" in a password leaves its beginning where the port belongs, and the rest behind it.
  if (!parsed || parsed.hash || (parsed.pathname + parsed.search).includes('@')) {
    throw new SetupError(
      'A PostgreSQL address must read postgres://USER:PASSWORD@HOST:PORT/DATABASE, with one host. ' +
        'Percent-encode any of / ? # @ % in its parts.',
    );
  }
  const timeout = Number(parsed.searchParams.get('query_timeout') ?? DEFAULT_TIMEOUT);
  if (!Number.isInteger(timeout) || timeout < 100 || timeout > 3_600_000) {
    throw new SetupError('In a PostgreSQL address, query_timeout must be from 100 to 3600000 milliseconds.');
  }
  return { name: (parsed.searchParams.get('host') ?? parsed.host) + parsed.pathname, timeout };
}
