import type { ActionDefinition, ProviderConfig } from '@outlive/config';
import type { Runtime } from '@outlive/domain';
import { Channel } from './http/channel.js';
import { httpContract } from './http/http-provider.js';
import { NetworkTransport } from './network-transport.js';
import type { Contract, Provider } from './provider.js';
import type { Transport } from './transport.js';

/** Closing the provider closes its transport. */
export function openProvider(
  config: ProviderConfig,
  runtime: Runtime,
  transport: Transport = new NetworkTransport(config, runtime),
): Provider {
  const channel = new Channel(config, runtime, transport);
  const contracts = new WeakMap<ActionDefinition, Contract | null>();
  return {
    contract(action) {
      if (!contracts.has(action)) contracts.set(action, compile(action, channel));
      return contracts.get(action) ?? null;
    },
    close: () => transport.close(),
  };

  function compile(action: ActionDefinition, through: Channel): Contract | null {
    return action.provider.type === config.type ? httpContract(action, through) : null;
  }
}
