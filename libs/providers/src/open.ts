import type { ActionDefinition, ProviderConfig } from '@outlive/config';
import type { Runtime } from '@outlive/domain';
import { builtInContract } from './built-in/built-in.js';
import { REVISIONS } from './built-in/revisions.js';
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
    const { provider, contract } = action;
    if (provider.type !== config.type) return null;
    if (!('use' in contract)) return httpContract(action, through);
    // A later release may have stored a name or a revision that this one lacks.
    const builtIn = REVISIONS[contract.use]?.[contract.revision];
    return builtIn ? builtInContract({ ...action, contract }, builtIn, through) : null;
  }
}
