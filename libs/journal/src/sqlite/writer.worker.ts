import { workerData } from 'node:worker_threads';
import { answerCalls } from '@outlive/sqlite';
import { Writer } from './writer.js';

answerCalls(new Writer(workerData as string));
