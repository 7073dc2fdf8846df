import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';

export type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'plain';

export const Notice = ({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode => (
  <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
    {children}
  </div>
);

export const Failure = ({ error }: { error: Error | null }): ReactNode =>
  error && <Notice tone="bad">{error.message}</Notice>;

export const Empty = ({ title, children }: { title: string; children?: ReactNode }): ReactNode => (
  <div className="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

/** What was last read stays up when reading again fails. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (query.error) {
    return (
      <Notice tone="bad">
        {query.error.message} <button onClick={() => void query.refetch()}>Try again</button>
      </Notice>
    );
  }
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}
