import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { SetupError } from '@outlive/domain';

const MOST_CREDITS = 100_000;

export interface Credit {
  id: string;
  account: string;
  amount: number;
  reference: string;
}

/** The sandbox's own record, which Outlive sees only over HTTP. It is kept as JSON Lines, to outlast the process. */
export class Ledger {
  readonly credits: Credit[];

  constructor(private readonly file: string) {
    try {
      mkdirSync(dirname(file), { recursive: true });
      const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
      this.credits = lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as Credit);
    } catch (error) {
      throw new SetupError(`The sandbox cannot use its ledger, ${file}: ${(error as Error).message}`);
    }
  }

  get isFull(): boolean {
    return this.credits.length >= MOST_CREDITS;
  }

  add(fields: Omit<Credit, 'id'>): Credit {
    const credit = { id: `cr_${this.credits.length + 1}`, ...fields };
    appendFileSync(this.file, `${JSON.stringify(credit)}\n`);
    this.credits.push(credit);
    return credit;
  }
}
