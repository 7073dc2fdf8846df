export { emptyLog, fileOf, openDatabase, transaction, type Schema } from './database.js';
export { connect, type Database, type Statement, type Value } from './driver.js';
export { explain, leftNoTrace } from './errors.js';
export { answerCalls, Thread } from './thread.js';
