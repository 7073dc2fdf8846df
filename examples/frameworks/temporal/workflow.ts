import { proxyActivities } from '@temporalio/workflow';
import type { Outcome } from 'outlive/client';
import type { Activities } from './worker.ts';

const { askModel } = proxyActivities<Activities>({ startToCloseTimeout: '30s' });
const { propose } = proxyActivities<Activities>({ startToCloseTimeout: '1h', heartbeatTimeout: '5s' });

export async function settle(): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (let proposal; (proposal = await askModel(outcomes));) outcomes.push(await propose(proposal));
  return outcomes;
}
