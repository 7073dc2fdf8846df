import type { AddressInfo, Server } from 'node:net';
import { SetupError } from '@outlive/domain';

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'the port is already in use, perhaps by another Outlive. Stop that program',
  EACCES: 'this user may not open that port. Grant the right',
  EADDRNOTAVAIL: 'this machine has no such address. Add it',
  ENOTFOUND: 'that host name is unknown. Define it',
};

/** `setting` is the configuration's key for the address. */
export function listenError(
  error: NodeJS.ErrnoException,
  setting: string,
  { host, port }: { host: string; port: number },
): SetupError {
  const cause = CAUSES[error.code ?? ''] ?? `${error.message}. Mend that`;
  return new SetupError(`Cannot listen on ${host}:${port}: ${cause}, or change \`${setting}\` in the configuration.`);
}

export function urlOf(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}
