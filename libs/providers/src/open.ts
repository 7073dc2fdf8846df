import type { ProviderConfig } from '@outlive/config';
import type { Runtime } from '@outlive/domain';
import { openHttpProvider } from './http/http-provider.js';
import { NetworkTransport } from './network-transport.js';
import type { Provider } from './provider.js';
import type { Transport } from './transport.js';

/** Closing the provider closes its transport. */
export function openProvider(
  config: ProviderConfig,
  runtime: Runtime,
  transport: Transport = new NetworkTransport(config, runtime),
): Provider {
  switch (config.type) {
    case 'http':
      return openHttpProvider(config, runtime, transport);
  }
}
