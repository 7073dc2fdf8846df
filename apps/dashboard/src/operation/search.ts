import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { ApiError, call, withQuery } from '../api/http.js';
import type { Operation, Page } from '../api/types.js';

const RUN_IDS = ['runnerInvocationId', 'runId', 'workflowId', 'activityId', 'threadId', 'toolCallId'];
const FIELDS = ['key', 'subject', 'providerId', 'work', 'proposedBy', ...RUN_IDS.map((name) => `context.${name}`)];

export const isOperationId = (text: string): boolean => /^op_[0-9a-f]{32}$/i.test(text);

export interface Reading {
  field: string;
  value: string;
}

/** The filters under which this text finds something. `name=value` also reads as a pair of a proposal's context. */
export function useReadings(text: string): UseQueryResult<Reading[]> {
  const [, name, value = ''] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  const candidates = [
    ...FIELDS.map((field) => ({ field, value: text })),
    ...(name ? [{ field: `context.${name}`, value }] : []),
  ];
  const finds = (reading: Reading): Promise<Reading[]> =>
    call<Page<Operation>>(withQuery('v1/operations', { [reading.field]: reading.value, limit: 1 })).then(
      ({ items }) => (items.length > 0 ? [reading] : []),
      (error: unknown) => {
        // Too long for this field, say, which only means that it is not one.
        if (error instanceof ApiError && error.code === 'invalid_request') return [];
        throw error;
      },
    );
  return useQuery({
    queryKey: ['search', text],
    queryFn: async () => (await Promise.all(candidates.map(finds))).flat(),
    enabled: text !== '',
  });
}
