import { Agent } from '@mastra/core/agent';
import { Outlive } from 'outlive/client';
import { show, ticket } from '../script.ts';
import { model } from '../vercel/model.ts';
import { forMastra } from './tools.ts';

const tools = forMastra(await new Outlive().tools());
const agent = new Agent({ id: 'support', name: 'Support', instructions: 'Follow the advice.', model, tools });
const { toolResults } = await agent.generate(`Settle ${ticket}.`, { maxSteps: 10 });

for (const { payload } of toolResults) show(payload.result);
