import { useEffect, useRef, useState, type ReactNode } from 'react';
import { useApi, useCaller } from './api/http.js';
import { useLiveUpdates } from './api/live.js';
import { setToken } from './api/session.js';
import type { Page, PauseView, Stats } from './api/types.js';
import icon from './icon.svg';
import { Actions } from './pages/actions.js';
import { Inbox } from './pages/inbox.js';
import { OperationPage } from './pages/operation.js';
import { Operations } from './pages/operations.js';
import { Overview } from './pages/overview.js';
import { WorkList, WorkPage } from './pages/work.js';
import { href, useRoute, type Route } from './route.js';
import { Empty, Notice } from './ui/states.js';

const PAGES: Record<string, string> = {
  '': 'Needs a person',
  overview: 'Overview',
  operations: 'Operations',
  work: 'Work',
  actions: 'Actions',
};
const CONNECTION = { connecting: 'Connecting', live: 'Live', disconnected: 'Disconnected' };

function pageFor({ page, id, query }: Route): ReactNode {
  if (page === '') return <Inbox query={query} />;
  if (page === 'overview') return <Overview query={query} />;
  if (page === 'operations') return id ? <OperationPage key={id} id={id} /> : <Operations query={query} />;
  if (page === 'work') return id ? <WorkPage id={id} /> : <WorkList query={query} />;
  return page === 'actions' ? <Actions /> : <Empty title="There is no such page" />;
}

function ThemeSwitch(): ReactNode {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const [chosen, choose] = useState(localStorage.getItem('outlive.theme'));
  useEffect(() => {
    if (chosen === null) return;
    document.documentElement.dataset.theme = chosen;
    localStorage.setItem('outlive.theme', chosen);
  }, [chosen]);
  const other = (chosen ?? system) === 'dark' ? 'light' : 'dark';
  return (
    <button className="quiet" onClick={() => choose(other)}>
      {other === 'dark' ? 'Dark' : 'Light'} theme
    </button>
  );
}

export function Shell(): ReactNode {
  const route = useRoute();
  const connection = useLiveUpdates();
  const caller = useCaller().data;
  const waiting = useApi<Stats>('v1/stats?buckets=1').data?.needsPerson;
  const pauses = useApi<Page<PauseView>>('v1/pauses?limit=1000').data?.items.length;
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ''}${PAGES[route.page] ?? 'Not found'} · Outlive`;
  }, [route.page, waiting]);
  // As a page load would: a keyboard or a screen reader starts from the new content.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [route.page, route.id]);

  return (
    <>
      <header className="top">
        <a className="brand" href={href('')}>
          <img src={icon} alt="" width={22} height={22} /> Outlive
        </a>
        <nav aria-label="Pages">
          {Object.entries(PAGES).map(([page, name]) => (
            <a key={page} href={href(page)} aria-current={page === route.page ? 'page' : undefined}>
              {name} {page === '' && !!waiting && <span className="count">{waiting}</span>}
            </a>
          ))}
        </nav>
        <div className="account">
          <span className={`connection ${connection}`} role="status">
            {CONNECTION[connection]}
          </span>
          <span title={caller?.roles.join(', ')}>{caller?.id}</span>
          <ThemeSwitch />
          <button className="quiet" onClick={() => setToken(null)}>
            Sign out
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {connection === 'disconnected' && (
          <Notice tone="bad">The server cannot be reached, so what you see may be out of date. Trying again…</Notice>
        )}
        {!!pauses && route.page !== 'overview' && (
          <Notice tone="warn">
            {pauses === 1 ? 'A pause is' : `${pauses} pauses are`} holding new attempts back.{' '}
            <a href={href('overview')}>See pauses</a>
          </Notice>
        )}
        {pageFor(route)}
      </main>
    </>
  );
}
