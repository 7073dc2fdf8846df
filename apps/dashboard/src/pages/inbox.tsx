import { useEffect, type ReactNode } from 'react';
import { useApi, withQuery } from '../api/http.js';
import type { EventView, Operation, Page } from '../api/types.js';
import { Decision } from '../operation/decision.js';
import { paramsInBrief } from '../operation/operation-table.js';
import { Outlook } from '../operation/outlook.js';
import { AuthorityCard, RequestCard, StateCard, SubjectCard } from '../operation/review.js';
import { Timeline } from '../operation/timeline.js';
import { href } from '../route.js';
import { Card, Pager } from '../ui/parts.js';
import { Empty, Loaded } from '../ui/states.js';
import { asText, Badge, When } from '../ui/text.js';

function Review({ id, next }: { id: string; next: string | null }): ReactNode {
  const query = useApi<Operation>(`v1/operations/${encodeURIComponent(id)}`);
  const events = useApi<Page<EventView>>(`v1/operations/${encodeURIComponent(id)}/events`).data?.items ?? [];
  return (
    <Loaded query={query}>
      {(operation) => (
        <article className="stack" aria-label="The selected operation">
          <header className="title">
            <h2>
              {operation.action} <span className="muted">{asText(operation.key)}</span>
            </h2>
            <Badge status={operation.status} reason={operation.reason} />
            <a href={href('operations', id)}>Whole story</a>
          </header>
          <Outlook operation={operation} events={events} />
          <Decision operation={operation} next={next && <a href={next}>Go to the next</a>} />
          <div className="columns">
            <div className="stack">
              <RequestCard operation={operation} />
              {operation.attempts.length > 0 && (
                <Card title="What happened">
                  <Timeline events={events} />
                </Card>
              )}
            </div>
            <div className="stack">
              <StateCard operation={operation} events={events} />
              <AuthorityCard operation={operation} events={events} />
            </div>
          </div>
          <SubjectCard operation={operation} />
        </article>
      )}
    </Loaded>
  );
}

export function Inbox({ query: { id, cursor } }: { query: Record<string, string> }): ReactNode {
  const list = useApi<Page<Operation>>(
    withQuery('v1/operations', { next: 'await_person', order: 'oldest', limit: 25, cursor }),
  );
  const linkTo = (selected: string): string => href('', null, { id: selected, cursor });
  const other = list.data?.items.find((operation) => operation.id !== id)?.id;
  // The selection lives in the address, so a live update never puts another operation under the Approve button.
  useEffect(() => {
    if (id === undefined && other !== undefined) location.replace(linkTo(other));
  });
  return (
    <>
      <h1>Needs a person</h1>
      <Loaded query={list}>
        {(page) =>
          page.items.length === 0 && !id ? (
            <Empty title="Nothing needs a person">
              Approvals, blocked operations and uncertain effects appear here as they happen, oldest first.
            </Empty>
          ) : (
            <div className="inbox">
              <div>
                <ul className="queue" aria-label="Waiting, oldest first">
                  {page.items.map((operation) => (
                    <li key={operation.id}>
                      <a href={linkTo(operation.id)} aria-current={operation.id === id ? 'true' : undefined}>
                        <span className="line">
                          <span>
                            <b>{operation.action}</b> {asText(operation.key)}
                          </span>{' '}
                          <When at={operation.createdAt} />
                        </span>
                        <span>
                          <Badge status={operation.status} reason={operation.reason} />
                        </span>
                        <span className="brief">{paramsInBrief(operation)}</span>
                      </a>
                    </li>
                  ))}
                </ul>
                {page.items.length === 0 && <Empty title="Nothing else needs a person" />}
                <Pager first={cursor ? href('') : null} next={page.cursor && href('', null, { cursor: page.cursor })} />
              </div>
              {id && <Review key={id} id={id} next={other ? linkTo(other) : null} />}
            </div>
          )
        }
      </Loaded>
    </>
  );
}
