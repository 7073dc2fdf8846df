import { Refusal, type Principal } from '@outlive/domain';
import type { Attachment } from '../links.js';
import type { Services } from '../services.js';
import { loadWork } from '../store/work.js';

/** The work that a proposal names or, for a successor that names none, its predecessor's if that is open. */
export async function attachmentOf(
  services: Services,
  { roles }: Principal,
  { work, lease = 0, supersedes }: { work?: string; lease?: number; supersedes?: string },
): Promise<Attachment | undefined> {
  if (work !== undefined) return { ...(await loadWork(services, work)), lease };
  if (supersedes === undefined) return undefined;
  const id = (await services.store.load(supersedes)).operation.proposal.work?.id;
  if (id === undefined) return undefined;
  const stored = await loadWork(services, id);
  if (stored.current.work.status === 'closed') return undefined;
  if (!roles.includes('approver') && !roles.includes('operator')) {
    throw new Refusal(
      'lease_lost',
      `${supersedes} belongs to the work ${JSON.stringify(id)}. Claim that, and pass work and lease with its successor.`,
    );
  }
  return { ...stored, lease: stored.current.work.lease, inherited: true };
}
