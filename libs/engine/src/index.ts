import { EraseHandler, ListErasuresHandler } from './commands/erase.js';
import { InterveneHandler } from './commands/intervene.js';
import { LookNowHandler } from './commands/look-now.js';
import { LiftPauseHandler, ListPausesHandler, StartPauseHandler } from './commands/pauses.js';
import { ProposeHandler } from './commands/propose.js';
import { ChangeRelationHandler, ListRelationsHandler } from './commands/relations.js';
import { ChangeLeaseHandler, OpenWorkHandler } from './commands/work.js';
import { GetApproversHandler, GetPermissionsHandler } from './queries/rights.js';
import { GetStateNowHandler } from './queries/state-now.js';
import { ListActionsHandler } from './queries/actions.js';
import { GetEventsHandler, GetOperationAtHandler, GetOperationHandler } from './queries/operations.js';

export { Erase, ListErasures, type ErasureView } from './commands/erase.js';
export type { Call } from './calls.js';
export { Intervene, type Intervention } from './commands/intervene.js';
export { LookNow } from './commands/look-now.js';
export { LiftPause, ListPauses, StartPause, type PauseView } from './commands/pauses.js';
export { Propose } from './commands/propose.js';
export { ChangeRelation, ListRelations } from './commands/relations.js';
export { ChangeLease, OpenWork, type LeaseChange } from './commands/work.js';
export { checkDeploy, type DeployCheck, type DeployFinding } from './deploy-check.js';
export { GetApprovers, GetPermissions, type Approvers, type Permission } from './queries/rights.js';
export { GetStateNow, type StateNow } from './queries/state-now.js';
export { loadCharter, loadRuns, loadWork } from './store/work.js';
export type { DueWork } from './due-work.js';
export { Engine } from './engine.js';
export { OperationReader } from './operation-reader.js';
export type { ProviderHealth } from './process/lanes.js';
export type { ProposalInput } from './proposal/admit.js';
export { ListActions, type ActionView } from './queries/actions.js';
export { GetEvents, GetOperation, GetOperationAt, loadFor, type EventView } from './queries/operations.js';
export { sleep, systemRuntime } from './runtime.js';
export type { Loaded } from './store/loaded.js';
export { checkNamespace } from './store/namespace.js';
export { restorePauseOf } from './store/restore.js';
export { Store, type Written } from './store/store.js';
export type { Wait } from './waiters.js';

/** Each takes the `Engine` and nothing else. */
export const engineHandlers = [
  ProposeHandler,
  InterveneHandler,
  LookNowHandler,
  StartPauseHandler,
  LiftPauseHandler,
  ListPausesHandler,
  OpenWorkHandler,
  ChangeLeaseHandler,
  ChangeRelationHandler,
  ListRelationsHandler,
  GetApproversHandler,
  GetPermissionsHandler,
  GetStateNowHandler,
  ListActionsHandler,
  GetOperationHandler,
  GetOperationAtHandler,
  GetEventsHandler,
  EraseHandler,
  ListErasuresHandler,
];
