import { generateText, stepCountIs } from 'ai';
import { Outlive } from 'outlive/client';
import { show, ticket } from '../script.ts';
import { model } from './model.ts';
import { forVercel } from './tools.ts';

const tools = forVercel(await new Outlive().tools());
const { steps } = await generateText({ model, tools, prompt: `Settle ${ticket}.`, stopWhen: stepCountIs(10) });

for (const { output } of steps.flatMap((step) => step.toolResults)) show(output);
