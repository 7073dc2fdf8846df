import {
  keepPreviousData,
  useMutation,
  useQuery,
  useQueryClient,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { currentToken, setToken } from './session.js';
import type { Caller } from './types.js';

export class ApiError extends Error {
  constructor(
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }
}

export type Params = Record<string, string | number | null | undefined>;

export function withQuery(path: string, params: Params): string {
  const given = Object.entries(params).flatMap(([name, value]) =>
    value == null || value === '' ? [] : [[name, String(value)]],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** `path` is relative, such as `v1/stats`. A body makes it a POST. */
export async function request(
  path: string,
  body?: object,
  init: RequestInit = {},
  token = currentToken(),
): Promise<Response> {
  const headers = new Headers(init.headers);
  if (token) headers.set('authorization', `Bearer ${token}`);
  if (body) headers.set('content-type', 'application/json');
  const response = await fetch(path, {
    ...init,
    headers,
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  }).catch(() => {
    throw new ApiError(
      'unreachable',
      body
        ? 'The server did not answer, so this may or may not have been done. Trying again is safe.'
        : 'The server cannot be reached.',
    );
  });
  if (response.ok) return response;
  const problem = (await response.json().catch(() => ({}))) as { code?: string; detail?: string };
  const detail = problem.detail ?? `The server answered ${response.status}.`;
  if (response.status === 401 && token === currentToken()) setToken(null, detail);
  throw new ApiError(problem.code ?? 'unavailable', detail);
}

export const call = async <T>(path: string, body?: object): Promise<T> =>
  (await (await request(path, body)).json()) as T;

/** Read again whenever the feed reports a change. With `keep`, the last answer stays up while another address loads. */
export const useApi = <T>(path: string, { keep = false, enabled = true } = {}): UseQueryResult<T> =>
  useQuery({
    queryKey: ['live', path],
    queryFn: () => call<T>(path),
    enabled,
    placeholderData: keep ? keepPreviousData : undefined,
  });

export const useCaller = (): UseQueryResult<Caller> =>
  useQuery({ queryKey: ['me'], queryFn: () => call<Caller>('v1/me'), staleTime: Infinity });

export function useHasRole(role: Caller['roles'][number]): boolean {
  return useCaller().data?.roles.includes(role) ?? false;
}

/** A write, after which everything on the page is read again. */
export function useCommand<Input, Result>(
  send: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  const queries = useQueryClient();
  return useMutation({ mutationFn: send, onSettled: () => void queries.invalidateQueries({ queryKey: ['live'] }) });
}

export async function download(path: string, name: string): Promise<void> {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await (await request(path)).blob());
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
