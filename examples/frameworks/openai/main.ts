import { setTracingDisabled, Usage, type AgentOutputItem } from '@openai/agents';
import { assistantMessage, functionCall, modelResponse, ScriptedModel } from '@openai/agents/testing';
import { calls, show, ticket } from '../script.ts';
import { settle } from './agent.ts';

setTracingDisabled(true);

const turn = (item: AgentOutputItem) => modelResponse({ output: [item], usage: new Usage({ requests: 1 }) });
const turns = calls.map((call, index) => turn(functionCall('credit', call, { callId: `call-${index}` })));

// The first run has a single turn. Its replacement goes on with the rest of the script.
const model = new ScriptedModel([...turns, turn(assistantMessage('Done.'))]);
show(await settle(ticket, model, 1));

const second = await settle(ticket, model, 10);
if (second.kind !== 'returned') show(second);
else for (const item of second.value.newItems) if (item.type === 'tool_call_output_item') show(item.output);
