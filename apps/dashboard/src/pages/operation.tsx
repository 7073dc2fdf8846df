import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { download, useApi } from '../api/http.js';
import type { EventView, Operation, Page } from '../api/types.js';
import { Decision } from '../operation/decision.js';
import { Outlook } from '../operation/outlook.js';
import { ProvenanceGraph } from '../operation/provenance-graph.js';
import { AuthorityCard, RequestCard, StateCard, SubjectCard } from '../operation/review.js';
import { Timeline } from '../operation/timeline.js';
import { href } from '../route.js';
import { Card } from '../ui/parts.js';
import { Failure, Loaded } from '../ui/states.js';
import { asText, Badge, Code } from '../ui/text.js';

export function OperationPage({ id }: { id: string }): ReactNode {
  const path = `v1/operations/${encodeURIComponent(id)}`;
  const query = useApi<Operation>(path);
  const history = useApi<Page<EventView>>(`${path}/events`);
  const links = useApi<{ links: { name: string; url: string }[] }>(`${path}/trace`).data?.links ?? [];
  const save = useMutation({ mutationFn: () => download(`${path}/provenance`, `${id}.prov.json`) });
  const events = history.data?.items ?? [];
  return (
    <Loaded query={query}>
      {(operation) => (
        <div className="stack">
          <header className="title">
            <h1>
              {operation.action} <span className="muted">{asText(operation.key)}</span>
            </h1>
            <Badge status={operation.status} reason={operation.reason} />
            <code className="muted">{id}</code>
            <a href={href('actions')}>{operation.guarantee}</a>
            {links.map(({ name, url }) => (
              <a key={name} href={url} target="_blank" rel="noreferrer">
                Trace in {name} ↗
              </a>
            ))}
          </header>
          <Outlook operation={operation} events={events} />
          <Decision operation={operation} />
          <div className="columns">
            <div className="stack">
              <Card title="Timeline">
                <Loaded query={history}>{({ items }) => <Timeline events={items} />}</Loaded>
                <details>
                  <summary>Raw events</summary>
                  <Code value={events} />
                </details>
              </Card>
              <StateCard operation={operation} events={events} />
            </div>
            <div className="stack">
              <RequestCard operation={operation} />
              <AuthorityCard operation={operation} events={events} />
            </div>
          </div>
          <Card title="Provenance" aside={<button onClick={() => save.mutate()}>Download as PROV-JSON</button>}>
            <ProvenanceGraph operation={operation} events={events} />
            <Failure error={save.error} />
          </Card>
          <SubjectCard operation={operation} />
        </div>
      )}
    </Loaded>
  );
}
