// Runs the workflow. Its activities need worker.ts, started with the same arguments.
import { fileURLToPath } from 'node:url';
import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { show, ticket } from '../script.ts';
import type { settle } from './workflow.ts';

const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const workflowsPath = fileURLToPath(new URL('workflow.ts', import.meta.url));
const worker = await Worker.create({ connection, taskQueue: ticket, workflowsPath });

const { workflow } = new Client({ connection });
const outcomes = await worker.runUntil(
  workflow.execute<typeof settle>('settle', { taskQueue: ticket, workflowId: ticket }),
);
outcomes.forEach(show);
await connection.close();
