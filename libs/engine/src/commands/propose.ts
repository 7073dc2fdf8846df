import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { requireAction, requireRole } from '@outlive/access';
import { operationId, operationUuid, Refusal, sameJson, type OperationView, type Principal } from '@outlive/domain';
import { Engine } from '../engine.js';
import { admit, type Admission, type ProposalInput } from '../proposal/admit.js';
import { inherit } from '../proposal/inherit.js';
import type { Wait } from '../waiters.js';

export class Propose extends Command<{ created: boolean; operation: OperationView }> {
  constructor(
    readonly principal: Principal,
    readonly input: ProposalInput,
    readonly wait: Wait,
  ) {
    super();
  }
}

@CommandHandler(Propose)
export class ProposeHandler implements ICommandHandler<Propose> {
  constructor(private readonly engine: Engine) {}

  async execute({ principal, input, wait }: Propose): Promise<{ created: boolean; operation: OperationView }> {
    requireRole(principal, 'agent');
    requireAction(principal, input.action);
    checkShape(input);
    const { engine } = this;
    let admission: Admission;
    try {
      admission = this.identify(principal, input);
    } catch (error) {
      return { created: false, operation: await this.inheritDespite(error, principal, input, wait) };
    }
    let created = false;
    const operation = await engine.answer(admission.scope.operation.id, wait, async () => {
      const result = await admit(engine, admission);
      created = result.created;
      return result.loaded;
    });
    return { created, operation };
  }

  private identify(principal: Principal, input: ProposalInput): Admission {
    const { catalogue, config } = this.engine;
    const running = catalogue.running.get(input.action);
    if (!running) {
      throw new Refusal(
        'unknown_action',
        `There is no action ${JSON.stringify(input.action)}. GET /v1/actions lists those that there are.`,
      );
    }
    const { params, action } = input;
    running.action.checkParams(params);
    const key = running.action.deriveKey(params) ?? input.key;
    if (key === undefined)
      throw new Refusal(
        'invalid_request',
        'key is required: name the business fact, such as the ticket, that this is for.',
      );
    if (input.key !== undefined && input.key !== key) {
      throw new Refusal(
        'invalid_params',
        `This action derives its key from the params, and they give ${JSON.stringify(key)}. Leave key out.`,
      );
    }
    const id = operationId(config.namespace, action, key);
    const scope = { params, operation: { id, uuid: operationUuid(id), action, key } };
    return { principal, input, running, scope, request: running.contract.render(scope) };
  }

  /** A deploy that drops an action, or narrows its params, must not hide an operation from the agent that repeats it. */
  private async inheritDespite(
    error: unknown,
    principal: Principal,
    input: ProposalInput,
    wait: Wait,
  ): Promise<OperationView> {
    const { engine } = this;
    if (!(error instanceof Refusal)) throw error;
    const key = input.key ?? this.keyIfDerivable(input);
    if (key === null) throw error;
    const existing = await engine.store.find(operationId(engine.config.namespace, input.action, key));
    if (!existing || !sameJson(existing.details.params, input.params)) throw error;
    return engine.answer(existing.operation.id, wait, () => inherit(engine, existing, principal, input));
  }

  /** The params may be ones that the action refuses, so its template may not fit them. */
  private keyIfDerivable({ action, params }: ProposalInput): string | null {
    try {
      return this.engine.catalogue.running.get(action)?.action.deriveKey(params) ?? null;
    } catch (error) {
      if (error instanceof Refusal) return null;
      throw error;
    }
  }
}

function checkShape({ supersedes, reason, work, lease }: ProposalInput): void {
  if ((work === undefined) !== (lease === undefined)) {
    throw new Refusal(
      'invalid_request',
      'work and lease go together: claim the work, and pass the lease that the claim gave.',
    );
  }
  if ((supersedes === undefined) !== (reason === undefined)) {
    throw new Refusal(
      'invalid_request',
      'supersedes and reason go together: say why the earlier operation is replaced.',
    );
  }
}
