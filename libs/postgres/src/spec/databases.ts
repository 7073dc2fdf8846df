import { randomBytes } from 'node:crypto';
import pg from 'pg';

/** An administrator's address on a server that tests may fill with databases. */
const SERVER = process.env.OUTLIVE_TEST_POSTGRES;

/** Under CI the tests run even without a server, and fail. */
export const testsPostgres = Boolean(SERVER || process.env.CI);

export const describePostgres = testsPostgres ? describe : describe.skip;

export function testServer(): string {
  if (SERVER) return SERVER;
  throw new Error('Set OUTLIVE_TEST_POSTGRES to an address such as postgres://postgres@127.0.0.1:5432/postgres.');
}

export async function connect(url: string): Promise<pg.Client> {
  const client = new pg.Client(url).on('error', () => {});
  await client.connect();
  return client;
}

/** On a connection of its own. */
export async function sql(url: string, text: string, values?: unknown[]): Promise<any[]> {
  const client = await connect(url);
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

type Defer = (cleanUp: () => unknown) => void;

/** The address of a new, empty database. */
export async function freshDatabase(defer: Defer, options = ''): Promise<string> {
  const url = new URL(testServer());
  const name = `outlive_test_${randomBytes(8).toString('hex')}`;
  await sql(testServer(), `CREATE DATABASE ${name} ${options}`);
  defer(() => sql(testServer(), `DROP DATABASE ${name} WITH (FORCE)`));
  url.pathname = name;
  return url.href;
}

/** A `defer` whose steps run after each test of the enclosing `describe`, the last first. */
export function afterEachTest(): Defer {
  const steps: (() => unknown)[] = [];
  afterEach(async () => {
    while (steps.length > 0) await steps.pop()!();
  });
  return (step) => void steps.push(step);
}
