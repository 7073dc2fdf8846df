export * from './journal.js';
export { openJournal } from './open.js';
