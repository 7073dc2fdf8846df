// Runs the activities. Kill it at any moment, and start another.
import { NativeConnection, Worker } from '@temporalio/worker';
import type { Outcome } from 'outlive/client';
import { calls, ticket } from '../script.ts';
import { propose } from './propose.ts';

async function askModel(soFar: Outcome[]) {
  const call = calls[soFar.length];
  return call && { action: 'credit', ...call };
}

const activities = { askModel, propose };
export type Activities = typeof activities;

const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
await (await Worker.create({ connection, taskQueue: ticket, activities })).run();
await connection.close();
