import { SYSTEM, type OperationFact, type Recorded, type Standing } from '@outlive/domain';

/** Names the paths through the protocol that an event shows to have been taken. */
export function branchesOf(fact: Recorded<OperationFact>, before: Standing | null, after: Standing): string[] {
  switch (fact.type) {
    case 'revoked':
      return [`revoked: ${fact.data.reason}, effect ${after.effect}`];
    case 'blocked':
    case 'escalated':
      return [`${fact.type}: ${fact.data.reason}`];
    case 'dispatched':
      return fact.data.attempt === 1
        ? []
        : [fact.data.underKey ? 'resent under the key' : 'resent with no effect possible'];
    case 'observed': {
      const { source, finding, outdated } = fact.data;
      const branches = [`${source} finds ${finding}`];
      if (outdated) branches.push('outdated answer kept');
      if (source === 'response' && before.status !== 'dispatched') branches.push(`answer comes when ${before.status}`);
      if (source === 'lookup' && before.status === 'escalated') branches.push('lookup tells of an escalated operation');
      if (finding === 'failed' && after.effect !== 'none') branches.push('rejection leaves an effect possible');
      if (after.reason === 'reversed') branches.push('reversed');
      return branches;
    }
    case 'proposed':
      return fact.data.asks ? [`asks for a person: ${fact.data.asks}`] : [];
    case 'denied':
      return [`denied by ${fact.data.by}`];
    case 'cancelled':
      return [fact.actor === SYSTEM ? 'cancelled for want of a link' : `cancelled when ${before.status}`];
    case 'superseded':
    case 'retried':
      return [`${fact.type} when ${before.status}`];
    default:
      return [];
  }
}
