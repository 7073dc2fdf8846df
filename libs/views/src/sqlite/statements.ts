import type { Database, Statement } from '@outlive/sqlite';

const MAX_STATEMENTS = 200;

export type Prepare = <Row = unknown>(sql: string) => Statement<Row>;

/** Prepares each text once. Lists compose theirs, so the number kept is bounded. */
export function statementsOf(database: Database): Prepare {
  const statements = new Map<string, Statement>();
  return <Row>(sql: string) => {
    let statement = statements.get(sql);
    if (!statement) {
      if (statements.size >= MAX_STATEMENTS) statements.clear();
      statements.set(sql, (statement = database.prepare(sql)));
    }
    return statement as Statement<Row>;
  };
}
