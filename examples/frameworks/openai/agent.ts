import { Agent, run, type Model } from '@openai/agents';
import { definitionOf, Outlive } from 'outlive/client';
import { forOpenAI } from './tools.ts';

const outlive = new Outlive();
const instructions = 'Settle the ticket. Follow the advice in each result.';

export async function settle(ticket: string, model: Model, maxTurns: number) {
  const definition = await definitionOf({ prompt: instructions, tools: await outlive.tools() });
  return outlive.withWork({ id: ticket, objective: `Settle ${ticket}`, definition }, async (work) => {
    const agent = new Agent({ name: 'support', instructions, model, tools: forOpenAI(await work.tools()) });
    return run(agent, JSON.stringify(work.handoff), { maxTurns, signal: work.signal });
  });
}
