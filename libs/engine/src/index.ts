import { InterveneHandler } from './commands/intervene.js';
import { LiftPauseHandler, ListPausesHandler, StartPauseHandler } from './commands/pauses.js';
import { ProposeHandler } from './commands/propose.js';
import { ListActionsHandler } from './queries/actions.js';
import { GetEventsHandler, GetOperationHandler } from './queries/operations.js';

export { Intervene, type Intervention } from './commands/intervene.js';
export { LiftPause, ListPauses, StartPause, type PauseView } from './commands/pauses.js';
export { Propose } from './commands/propose.js';
export type { DueWork } from './due-work.js';
export { Engine } from './engine.js';
export { OperationReader } from './operation-reader.js';
export type { ProposalInput } from './proposal/admit.js';
export { ListActions, type ActionView } from './queries/actions.js';
export { GetEvents, GetOperation, type EventView } from './queries/operations.js';
export { sleep, systemRuntime } from './runtime.js';
export type { Loaded } from './store/loaded.js';
export { checkNamespace } from './store/namespace.js';
export { Store } from './store/store.js';
export type { Wait } from './waiters.js';

/** Each takes the `Engine` and nothing else. */
export const engineHandlers = [
  ProposeHandler,
  InterveneHandler,
  StartPauseHandler,
  LiftPauseHandler,
  ListPausesHandler,
  ListActionsHandler,
  GetOperationHandler,
  GetEventsHandler,
];
