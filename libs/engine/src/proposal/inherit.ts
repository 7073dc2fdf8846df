import { leaseLost, noteProposal, Refusal, sameJson, type Noted, type Principal } from '@outlive/domain';
import type { Services } from '../services.js';
import type { Loaded } from '../store/loaded.js';
import { accepted } from '../store/store.js';
import { loadWork } from '../store/work.js';
import type { ProposalInput } from './admit.js';

/** The note only helps a reader, so the answer does not depend on its being written. */
export function leaveNote({ store }: Services, loaded: Loaded, actor: string, note: Noted): Promise<Loaded> {
  return store
    .transact(loaded, actor, (latest) => noteProposal(latest, actor, note))
    .catch((error: unknown) => {
      if (error instanceof Refusal) return loaded;
      throw error;
    });
}

/** The same action and key is the same operation, whoever asks. */
export async function inherit(
  services: Services,
  existing: Loaded,
  principal: Principal,
  input: ProposalInput,
): Promise<Loaded> {
  const { params, context, work, lease = 0, compensates } = input;
  if (work !== undefined)
    accepted(leaseLost((await loadWork(services, work)).current.work, lease, services.runtime.now()));
  const isErased = existing.details.params === null;
  const undoesAnother = compensates !== undefined && compensates !== existing.operation.proposal.compensates;
  if (!undoesAnother && (isErased || sameJson(existing.details.params, params))) {
    return leaveNote(services, existing, principal.id, {
      type: 'noted',
      data: { kind: 'repeat' },
      payload: { context },
    });
  }
  await leaveNote(services, existing, principal.id, {
    type: 'noted',
    data: { kind: 'params_conflict' },
    payload: { context, params },
  });
  throw new Refusal(
    'params_conflict',
    undoesAnother
      ? `This key already names an operation that does not compensate ${compensates}. That takes another key or, where the action derives it, params that give another.`
      : 'This key already names an operation with other params. Carry on with that one; to change it, supersede it while its effect is none.',
    existing.operation.id,
  );
}
