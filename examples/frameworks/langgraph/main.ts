import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, type BaseMessage } from '@langchain/core/messages';
import { Command, INTERRUPT, isInterrupted } from '@langchain/langgraph';
import { Outlive, type ToolResult } from 'outlive/client';
import { calls, show, ticket } from '../script.ts';
import { supportGraph } from './agent.ts';

class ScriptedModel extends BaseChatModel {
  _llmType() {
    return 'scripted';
  }

  override bindTools() {
    return this;
  }

  async _generate(messages: BaseMessage[]) {
    const turn = messages.filter(({ type }) => type === 'tool').length;
    const toolCalls = calls.slice(turn, turn + 1).map((args) => ({ name: 'credit', args, id: `call-${turn}` }));
    return { generations: [{ text: '', message: new AIMessage({ content: '', tool_calls: toolCalls }) }] };
  }
}

const outlive = new Outlive();
const graph = await supportGraph(outlive, new ScriptedModel({}));
const thread = { configurable: { thread_id: ticket } };

let state = await graph.invoke({ messages: [{ role: 'user', content: `Settle ${ticket}.` }] }, thread);
while (isInterrupted<ToolResult>(state)) {
  const waiting = state[INTERRUPT][0]!.value!;
  show(waiting);
  // Resuming too early is harmless: the graph is interrupted again.
  await outlive.wait(waiting.operation!.id, { until: 'settled', waitSeconds: 3 });
  state = await graph.invoke(new Command({ resume: 'Go on.' }), thread);
}
for (const { type, content } of state.messages) if (type === 'tool') show(content);
