import { useState, type ReactNode } from 'react';
import { useApi, useHasRole, withQuery, type Params } from '../api/http.js';
import type { ActionView, Operation, Page } from '../api/types.js';
import { BULK_COMMANDS, BulkDialog, type BulkCommand } from '../operation/bulk.js';
import { OperationTable } from '../operation/operation-table.js';
import { isOperationId, useReadings } from '../operation/search.js';
import { href } from '../route.js';
import { Field, fieldsOf, Pager } from '../ui/parts.js';
import { Empty, Loaded } from '../ui/states.js';
import { STATUSES } from '../ui/text.js';

type Query = Record<string, string>;

function Filters({ query }: { query: Query }): ReactNode {
  const actions = useApi<Page<ActionView>>('v1/actions?limit=1000').data?.items.map(({ name }) => name) ?? [];
  const apply = (form: HTMLFormElement): void => {
    const { q = '', ...filters } = fieldsOf(form);
    const text = q.trim();
    location.hash = isOperationId(text)
      ? href('operations', text.toLowerCase())
      : href('operations', null, { ...filters, q: text });
  };
  const choice = (label: string, name: string, options: string[]): ReactNode => (
    <Field label={label}>
      <select name={name} value={query[name] ?? ''} onChange={(event) => apply(event.currentTarget.form!)}>
        <option value="">Any</option>
        {[...new Set([...options, query[name]])].map((option) => option && <option key={option}>{option}</option>)}
      </select>
    </Field>
  );
  const day = (label: string, name: string): ReactNode => (
    <Field label={label}>
      <input key={query[name]} type="date" name={name} defaultValue={query[name]} />
    </Field>
  );
  return (
    <form
      className="filters"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        apply(event.currentTarget);
      }}
    >
      <Field label="Search">
        <input
          key={query.q}
          type="search"
          name="q"
          defaultValue={query.q}
          placeholder="Id, key, subject, provider id, run id"
        />
      </Field>
      {choice('Status', 'status', STATUSES)}
      {choice('Action', 'action', actions)}
      {day('From (UTC)', 'from')}
      {day('To (UTC)', 'to')}
      <button>Search</button>
    </form>
  );
}

function Results({ filter, query }: { filter: Params; query: Query }): ReactNode {
  const list = useApi<Page<Operation>>(withQuery('v1/operations', { ...filter, cursor: query.cursor }), { keep: true });
  const [bulk, setBulk] = useState<BulkCommand | null>(null);
  const isFiltered = Object.values(filter).some(Boolean);
  const mayCommand = useHasRole('operator') && isFiltered;
  const pageAt = (cursor?: string): string => href('operations', null, { ...query, cursor });
  return (
    <>
      <Loaded query={list}>
        {({ items, cursor }) =>
          items.length === 0 && !cursor ? (
            <Empty title={isFiltered ? 'Nothing matches these filters' : 'No operations yet'}>
              {isFiltered ? (
                <a href={href('operations')}>Clear the filters</a>
              ) : (
                'They appear here as soon as an agent proposes one.'
              )}
            </Empty>
          ) : (
            <>
              {mayCommand && (
                <div className="buttons">
                  <span className="muted">All that match:</span>
                  {Object.entries(BULK_COMMANDS).map(([command, label]) => (
                    <button key={command} onClick={() => setBulk(command as BulkCommand)}>
                      {label}…
                    </button>
                  ))}
                </div>
              )}
              <div className="card flush">
                <OperationTable rows={items} />
              </div>
              <Pager first={query.cursor ? pageAt() : null} next={cursor && pageAt(cursor)} />
            </>
          )
        }
      </Loaded>
      {bulk && <BulkDialog command={bulk} filter={filter} onClose={() => setBulk(null)} />}
    </>
  );
}

export function Operations({ query }: { query: Query }): ReactNode {
  const { q = '', by, status, action, from, to } = query;
  const filter = { status, action, from, to };
  const search = useReadings(q);
  return (
    <div className="stack">
      <h1>Operations</h1>
      <Filters query={query} />
      {q === '' ? (
        <Results filter={filter} query={query} />
      ) : (
        <Loaded query={search}>
          {(readings) => {
            const reading = readings.find(({ field }) => field === by) ?? readings[0];
            if (!reading)
              return (
                <Empty title="Nothing has this identifier">
                  It must be given whole. For any other pair of a context, search for name=value.
                </Empty>
              );
            return (
              <>
                <nav className="tabs" aria-label="Found as">
                  <span className="muted">Found as</span>
                  {readings.map(({ field }) => (
                    <a
                      key={field}
                      href={href('operations', null, { ...filter, q, by: field })}
                      aria-current={field === reading.field ? 'true' : undefined}
                    >
                      {field}
                    </a>
                  ))}
                </nav>
                <Results filter={{ ...filter, [reading.field]: reading.value }} query={query} />
              </>
            );
          }}
        </Loaded>
      )}
    </div>
  );
}
