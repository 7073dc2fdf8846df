import type { OperationView } from '@outlive/domain';
import type { Account } from './billing.js';
import { keyOf } from './config.js';
import { eventually } from './eventually.js';

export interface Answer {
  status: number;
  headers: Headers;
  text: string;
  body: any;
}

/** Whatever is not named here goes into the body as it is. */
export interface Proposal {
  /** The principal, or null for no key at all. */
  as?: string | null;
  wait?: number;
  amount?: unknown;
  [field: string]: unknown;
}

type Ref = { id: string };

/** For `wait`: answer as soon as there is nothing to wait for. */
export const SETTLE = { wait: 40 };

function expected(answer: Answer, status: number, code?: string) {
  if (answer.status === status && (code === undefined || answer.body?.code === code)) return answer.body;
  throw new Error(`Expected ${status} ${code ?? ''}, but got ${answer.status} ${answer.text}`);
}

/** The body of an answer that must have this status. */
export const accepted = (answer: Answer, status = 200) => expected(answer, status);
export const refused = (answer: Answer, status: number, code: string) => expected(answer, status, code);

/** Speaks plain HTTP, so that it also sends what a typed client would not. */
export function api(url: string) {
  /** A string is sent as it is. */
  async function call(method: string, path: string, body?: unknown, as: string | null = 'agent:a'): Promise<Answer> {
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(as && { authorization: `Bearer ${keyOf(as)}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
      },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    const { status, headers } = response;
    const text = await response.text();
    const isJson = /[/+]json/.test(headers.get('content-type') ?? '');
    return { status, headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  const get = async (path: string, as = 'user:auditor') => accepted(await call('GET', path, undefined, as));
  const read = ({ id }: Ref): Promise<OperationView> => get(`/v1/operations/${id}`);
  const command = ({ id }: Ref, name: string, body: object = {}, as = 'user:operator') =>
    call('POST', `/v1/operations/${id}/${name}`, body, as);

  /** A credit of 100 to the account, by agent:a, with the account's name as its key. */
  function propose(to: Account | string, { as, wait, amount = 100, ...fields }: Proposal = {}) {
    const account = typeof to === 'string' ? to : to.id;
    const body = { action: 'credit', key: account, params: { account, amount }, ...fields };
    return call('POST', `/v1/operations${wait ? `?wait=${wait}` : ''}`, body, as);
  }

  async function reaches(operation: Ref, status: string, reason?: string): Promise<OperationView> {
    let last: OperationView;
    await eventually(
      () => `${status} (${reason ?? 'any reason'}); the last seen was ${JSON.stringify(last)}`,
      async () => (last = await read(operation)).status === status && (reason === undefined || last.reason === reason),
    );
    return last!;
  }

  return {
    url,
    call,
    get,
    read,
    command,
    propose,
    reaches,
    create: async (to: Account | string, fields?: Proposal): Promise<OperationView> =>
      accepted(await propose(to, fields), 201),
    approve: ({ id, revision }: OperationView, as = 'user:approver') => command({ id }, 'approve', { revision }, as),
    events: async ({ id }: Ref): Promise<any[]> => (await get(`/v1/operations/${id}/events`)).items,
    list: async (query = '', as?: string): Promise<OperationView[]> => (await get(`/v1/operations?${query}`, as)).items,
  };
}

export type Api = ReturnType<typeof api>;
