import { parseDuration } from '@outlive/config';
import { RELEASE_REASONS, type Context, type Definition, type Obligation, type ReleaseReason } from '@outlive/domain';
import { PageQuery } from '../http/paging.js';
import { LIMITS } from '../limits.js';
import { Optional, Required, type Rule } from '../validation/field.js';
import * as is from '../validation/rules.js';

const ttl: Rule = {
  schema: { type: 'string', examples: ['30s', '5m'] },
  problem(value) {
    const ms = typeof value === 'string' ? parseDuration(value) : null;
    return ms && ms <= LIMITS.longestTtl ? null : 'must be a duration such as "30s" or "5m", over 0s and up to 7d';
  },
};

export const obligation = is.shaped({ action: is.name, key: is.name }, { description: is.prose });

export class NewWork {
  @Required(is.prose, 'What the agent is trying to get done.')
  objective!: string;

  @Required(
    is.definition,
    "Versions or hashes of the agent's `codeVersion`, `model`, `prompt` and `tools`. The work is pinned to it.",
  )
  definition!: Definition;

  @Optional(is.listOf(obligation, LIMITS.obligations), 'The operations that must be confirmed for it to be done.')
  obligations?: Obligation[];
}

export class WorkClaim {
  @Required(is.name, 'Names this run of the agent. The same holder may claim again.')
  holder!: string;

  @Required(is.definition, "The claimant's.")
  definition!: Definition;

  @Required(ttl, 'How long the lease lasts unless it is renewed.')
  ttl!: string;

  @Optional(is.shaped({ reason: is.prose }), 'Takes the work over under another definition.')
  migrate?: { reason: string };

  @Optional(is.context, 'Kept with the run.')
  context?: Context;
}

export class Lease {
  @Required(is.integer(0), "The work's current, unexpired lease.")
  lease!: number;
}

export class Renewal extends Lease {
  @Required(ttl, 'From now.')
  ttl!: string;
}

export class Release extends Lease {
  @Required(is.oneOf(RELEASE_REASONS), 'Why this run ends.')
  reason!: ReleaseReason;

  @Optional(is.context, "Added to the run's.")
  context?: Context;
}

export class CompensationQuery {
  @Optional(is.number(0, LIMITS.waitSeconds), 'How long to go on for, in all; 30 seconds by default.')
  wait?: number;
}

export class WorkQuery extends PageQuery {
  @Optional(is.boolean, 'With `true`, only open work that nobody holds and that waits for no person or provider.')
  ready?: boolean;

  @Optional(is.oneOf(['open', 'closed']), 'Only work in this status.')
  status?: 'open' | 'closed';
}
