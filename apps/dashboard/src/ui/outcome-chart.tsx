import type { ReactNode } from 'react';
import type { OutcomeBucket } from '../api/types.js';
import { Table } from './parts.js';
import { Empty } from './states.js';

/** From the bottom of a bar up. Each has a pattern as well as a colour. */
const SERIES: Record<string, [name: string, count: (bucket: OutcomeBucket) => number]> = {
  confirmed: ['Confirmed', ({ confirmed }) => confirmed],
  failed: ['Failed', ({ failed }) => failed],
  stopped: ['Denied, cancelled or superseded', ({ denied, cancelled, superseded }) => denied + cancelled + superseded],
};

const totalOf = (bucket: OutcomeBucket): number =>
  Object.values(SERIES).reduce((sum, [, count]) => sum + count(bucket), 0);

export function OutcomeChart({
  buckets,
  label,
}: {
  buckets: OutcomeBucket[];
  label: (at: string) => string;
}): ReactNode {
  const most = Math.max(0, ...buckets.map(totalOf));
  if (most === 0) return <Empty title="Nothing settled in this period" />;
  const figures = (bucket: OutcomeBucket): string =>
    Object.values(SERIES)
      .map(([name, count]) => `${name}: ${count(bucket)}`)
      .join('\n');
  return (
    <>
      <div
        className="chart"
        role="img"
        aria-label={`Settled operations over time, at most ${most} in one bar. The figures follow.`}
      >
        <span className="muted">{most}</span>
        <div className="bars">
          {buckets.map((bucket) => (
            <div key={bucket.at} title={`${label(bucket.at)}\n${figures(bucket)}`}>
              {Object.entries(SERIES).map(([series, [, count]]) => (
                <span key={series} className={series} style={{ height: `${(100 * count(bucket)) / most}%` }} />
              ))}
            </div>
          ))}
        </div>
        <div className="line muted">
          {[0, buckets.length >> 1, buckets.length - 1].map((index) => (
            <span key={index}>{label(buckets[index]!.at)}</span>
          ))}
        </div>
      </div>
      <p className="legend">
        {Object.entries(SERIES).map(([series, [name]]) => (
          <span key={series}>
            <span className={series} /> {name}
          </span>
        ))}
      </p>
      <details>
        <summary>Figures</summary>
        <Table
          rows={buckets.filter(totalOf)}
          columns={{ From: ({ at }) => label(at), ...Object.fromEntries(Object.values(SERIES)) }}
        />
      </details>
    </>
  );
}
