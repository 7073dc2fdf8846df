import { Context } from '@temporalio/activity';
import { Outlive, type Outcome, type Proposal } from 'outlive/client';

const outlive = new Outlive();

/** An activity. Every attempt of it has the same arguments, and so gets the same operation. */
export async function propose(proposal: Proposal): Promise<Outcome> {
  const activity = Context.current();
  const { activityId, attempt: activityAttempt, workflowExecution } = activity.info;
  const context = { ...proposal.context, ...workflowExecution, activityId, activityAttempt };
  const heartbeat = setInterval(() => activity.heartbeat(), 1000);
  try {
    const options = { waitSeconds: Infinity, signal: activity.cancellationSignal };
    const outcome = await outlive.propose({ ...proposal, context }, options);
    // Temporal retries only when Outlive gave no answer. All else is the workflow's to decide.
    const isUnreachable = outcome.kind === 'refused' && ['unreachable', 'overloaded'].includes(outcome.code);
    const isUnanswered = outcome.kind === 'unknown' && outcome.operation?.status !== 'escalated';
    if (isUnreachable || isUnanswered) throw new Error(outcome.advice);
    return outcome;
  } finally {
    clearInterval(heartbeat);
  }
}
