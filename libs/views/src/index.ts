export type { Change } from './folder.js';
export { ListOperations, ListOperationsHandler, type OperationFilter, type Page } from './list-operations.js';
export { openViews } from './open.js';
export { Projector } from './projector.js';
export type { ViewStore } from './view-store.js';
export { FindUnsettled, GetHandoff, ListWork, workHandlers, type Handoff, type Run, type WorkSummary } from './work.js';
