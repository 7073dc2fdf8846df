import {
  type ActionDefinition,
  compileCondition,
  compileExpression,
  type ContractDefinition,
  type OperationScope,
  type PreflightDefinition,
} from '@outlive/config';
import type { JsonObject, Preflight } from '@outlive/domain';
import { fits, type Scribe } from '../evidence.js';
import type { Channel, Response } from './channel.js';
import { compileRequest } from './request.js';

export function compilePreflight(
  { provider, contract }: ActionDefinition<ContractDefinition>,
  preflight: PreflightDefinition,
  channel: Channel,
): (scope: OperationScope) => Promise<Preflight> {
  const render = compileRequest(provider.url, preflight.request);
  const fields = Object.entries(preflight.state).map(([name, source]) => [name, compileExpression(source)] as const);
  const requirements = preflight.require.map((rule) => ({ holds: compileCondition(rule.that), unmet: rule.else }));

  function interpret({ params, operation }: OperationScope, response: Response, scribe: Scribe): Preflight {
    if (response.status < 200 || response.status > 299) {
      return { readable: false, detail: `The provider answered with status ${response.status}.` };
    }
    const answer = { params, operation, response };
    const state = Object.fromEntries(fields.map(([name, evaluate]) => [name, evaluate(answer)]));
    const kept = scribe.json(state) as JsonObject;
    if (!fits(kept)) return { readable: false, detail: 'The state is over 64 KiB. Keep less of the answer in it.' };
    const variables = { ...answer, state };
    return { readable: true, state: kept, unmet: requirements.find(({ holds }) => !holds(variables))?.unmet ?? null };
  }

  return async (scope) => {
    try {
      const deadline = channel.runtime.monotonic() + contract.timeout;
      return await channel.read(render(scope), deadline, (...answer) => interpret(scope, ...answer));
    } catch (error) {
      return { readable: false, detail: (error as Error).message };
    }
  };
}
