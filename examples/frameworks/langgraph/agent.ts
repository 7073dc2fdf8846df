import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import type { Outlive } from 'outlive/client';
import { forLangGraph } from './tools.ts';

export async function supportGraph(outlive: Outlive, model: BaseChatModel) {
  const tools = forLangGraph(await outlive.tools());
  const withTools = model.bindTools!(tools);
  return new StateGraph(MessagesAnnotation)
    .addNode('model', async ({ messages }) => ({ messages: [await withTools.invoke(messages)] }))
    .addNode('tools', new ToolNode(tools))
    .addEdge(START, 'model')
    .addConditionalEdges('model', toolsCondition)
    .addEdge('tools', 'model')
    .compile({ checkpointer: new MemorySaver() });
}
