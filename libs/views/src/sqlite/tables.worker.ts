import { workerData } from 'node:worker_threads';
import { answerCalls } from '@outlive/sqlite';
import { Tables } from './tables.js';

answerCalls(new Tables(workerData as string));
