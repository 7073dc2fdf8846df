// A billing provider that misbehaves on request and keeps its own ledger, by which the tests judge.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Credit {
  id: string;
  account: string;
  amount: number;
  reference: string;
  state: 'done' | 'processing' | 'failed';
  at: number;
  memo?: unknown;
}

export interface Post {
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  key: string | undefined;
  at: number;
}

export interface Exchange {
  /** Applies the effect, or replays it under a known key. */
  credit: (state?: Credit['state']) => Credit;
  reply: (status: number, body: unknown, headers?: Record<string, string>) => void;
  reset: () => void;
  response: ServerResponse;
}

/** What the provider does with one POST. */
export type Behaviour = (exchange: Exchange) => unknown;

export const does = {
  answer: ({ credit, reply }: Exchange) => reply(201, credit()),
  accept: ({ credit, reply }: Exchange) => reply(202, credit('processing')),
  commitThenReset: ({ credit, reset }: Exchange) => (credit(), reset()),
  commitThenHang: ({ credit }: Exchange) => credit(),
  commitThen500: ({ credit, reply }: Exchange) => (credit(), reply(500, { error: 'internal' })),
  reset: ({ reset }: Exchange) => reset(),
  hang: () => {},
  status:
    (status: number, headers?: Record<string, string>): Behaviour =>
    ({ reply }) =>
      reply(status, { error: `status ${status}` }, headers),
  resetThenCommitAfter:
    (ms: number): Behaviour =>
    ({ credit, reset }) => (reset(), setTimeout(credit, ms)),
};

/** Holds a request, or whatever else awaits `opened`, until the test lets it go on. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((done) => (open = done));
  const before =
    (behaviour: Behaviour): Behaviour =>
    (exchange) =>
      opened.then(() => behaviour(exchange));
  return { open, opened, before };
}

/** Faults are set, and requests counted, for each account, so that tests can share a provider and a server. */
export class Account {
  status = 'active';
  /** One behaviour for each coming POST; after them, `otherwise`. */
  script: Behaviour[] = [];
  otherwise: Behaviour = does.answer;
  honoursKeys = true;
  keyTtlMs = Infinity;
  /** How long a credit stays out of the list. */
  listLagMs = 0;
  lookupStatus = 200;
  preflightStatus = 200;
  /** A preflight is answered once this resolves. */
  preflightAfter: Promise<unknown> | null = null;

  readonly posts: Post[] = [];
  readonly ledger: Credit[] = [];
  /** When each was asked for. */
  readonly lookups: number[] = [];
  readonly polls: number[] = [];
  readonly preflights: number[] = [];
  readonly byKey = new Map<string, Credit>();

  constructor(
    readonly id: string,
    private readonly all: Credit[],
  ) {}

  get balance(): number {
    return this.ledger.reduce((sum, { amount }) => sum + amount, 0);
  }

  get tally() {
    return { posts: this.posts.length, effects: this.ledger.length };
  }

  add(fields: Pick<Credit, 'amount' | 'reference'> & Partial<Credit>): Credit {
    const credit: Credit = {
      id: `cr_${this.all.length + 1}`,
      account: this.id,
      state: 'done',
      at: Date.now(),
      ...fields,
    };
    this.all.push(credit);
    this.ledger.push(credit);
    return credit;
  }
}

const PAGE_SIZE = 10;

export class Billing {
  readonly token = 'billing-secret-7f3a91';
  readonly url: string;
  /** Of all accounts together. */
  readonly posts: Post[] = [];
  readonly ledger: Credit[] = [];
  private readonly accounts = new Map<string, Account>();
  // An idle connection closed under a resend would be a fault that no test asked for.
  private readonly server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
    text(request).then(
      (body) => this.route(request, body, response),
      () => response.destroy(),
    );
  });

  constructor(private readonly port: number) {
    this.url = `http://127.0.0.1:${port}`;
  }

  get tally() {
    return { posts: this.posts.length, effects: this.ledger.length };
  }

  /** A new account, under a name of its own unless one is given. */
  open({ id = `a${this.accounts.size + 1}`, ...settings }: Partial<Account> = {}): Account {
    return Object.assign(this.account(id), settings);
  }

  account(id: string): Account {
    if (!this.accounts.has(id)) this.accounts.set(id, new Account(id, this.ledger));
    return this.accounts.get(id)!;
  }

  async listen(): Promise<void> {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
  }

  /** An outage, until `listen`. */
  async close(): Promise<void> {
    await new Promise((done) => this.server.close(done).closeAllConnections());
  }

  private async route(request: IncomingMessage, body: string, response: ServerResponse): Promise<unknown> {
    const reply: Exchange['reply'] = (status, answer, headers) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(answer));
    if (request.headers.authorization !== `Bearer ${this.token}`) return reply(401, { error: 'bad token' });
    const { pathname, searchParams } = new URL(request.url!, this.url);
    const [, collection, encoded = '', rest = ''] = pathname.split('/');
    const id = decodeURIComponent(encoded);

    switch (`${request.method} /${collection}${id && '/:id'}${rest && `/${rest}`}`) {
      case 'POST /accounts/:id/credits':
        return this.post(this.account(id), request, body, { reply, response });
      case 'GET /accounts/:id': {
        const account = this.account(id);
        account.preflights.push(Date.now());
        await account.preflightAfter;
        return reply(account.preflightStatus, { status: account.status, balance: account.balance });
      }
      case 'GET /credits': {
        const account = this.account(searchParams.get('account')!);
        account.lookups.push(Date.now());
        if (account.lookupStatus !== 200) return reply(account.lookupStatus, { data: [], next: null });
        const visible = account.ledger.filter(({ at }) => Date.now() - at >= account.listLagMs);
        const from = Number(searchParams.get('cursor') ?? 0);
        const to = from + PAGE_SIZE;
        return reply(200, { data: visible.slice(from, to), next: to < visible.length ? String(to) : null });
      }
      case 'GET /credits/:id': {
        const credit = this.ledger.find((candidate) => candidate.id === id);
        if (!credit) return reply(404, { error: 'no such credit' });
        this.account(credit.account).polls.push(Date.now());
        return reply(200, credit);
      }
      default:
        return reply(404, { error: 'no such route' });
    }
  }

  private post(account: Account, request: IncomingMessage, body: string, answer: Pick<Exchange, 'reply' | 'response'>) {
    const key = request.headers['idempotency-key'] as string | undefined;
    const post = { url: request.url!, headers: request.headers, body, key, at: Date.now() };
    this.posts.push(post);
    account.posts.push(post);
    const credit: Exchange['credit'] = (state = 'done') => {
      const known = account.honoursKeys && key ? account.byKey.get(key) : undefined;
      if (known && Date.now() - known.at < account.keyTtlMs) {
        if (!answer.response.headersSent) answer.response.setHeader('Idempotent-Replayed', 'true');
        return known;
      }
      const made = account.add({ ...JSON.parse(body), state });
      if (key) account.byKey.set(key, made);
      return made;
    };
    const behaviour = account.script.shift() ?? account.otherwise;
    return behaviour({ ...answer, credit, reset: () => request.socket.destroy() });
  }
}
