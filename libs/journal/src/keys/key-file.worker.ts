import { workerData } from 'node:worker_threads';
import { answerCalls } from '@outlive/sqlite';
import { KeyFile } from './key-file.js';

answerCalls(new KeyFile(workerData as string));
