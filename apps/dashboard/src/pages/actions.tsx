import type { ReactNode } from 'react';
import { useApi } from '../api/http.js';
import type { ActionView, Page } from '../api/types.js';
import { href } from '../route.js';
import { Card, Facts, Table } from '../ui/parts.js';
import { Empty, Loaded } from '../ui/states.js';
import { Code, duration, words } from '../ui/text.js';

const IN_WORDS: Record<ActionView['guarantee'], string> = {
  idempotent:
    'After a lost answer it is sent again under the same provider key. At most one effect, provided that the provider honours that key for as long as the contract says.',
  reconciled:
    'After a lost answer it is looked up, and sent again only once it is proved absent. At most one effect, provided that the lookup shows every request in time.',
  'at-most-once': 'After a lost answer it is never sent again without an operator’s word. At most one effect, always.',
};

function decision({ then, quorum = 1, approvers, approvalTtl }: ActionView['policy'][number]): string {
  if (then !== 'require_approval') return then;
  const who = approvers ? `, as ${approvers.relation} of ${approvers.object}` : '';
  return `${quorum} ${quorum === 1 ? 'person approves' : 'people approve'}${who}; good for ${duration(approvalTtl)}`;
}

function Action({ action }: { action: ActionView }): ReactNode {
  const { name, description, guarantee, subject, key, budgets, contract } = action;
  return (
    <Card title={name} aside={<a href={href('operations', null, { action: name })}>Its operations</a>}>
      {description && <p>{description}</p>}
      <p className="outlook busy">
        <b>{guarantee}.</b> {IN_WORDS[guarantee]}
      </p>
      <div className="columns">
        <div>
          <h3>Policy: the first rule that matches; with none, deny</h3>
          <Table
            rows={action.policy}
            columns={{ When: ({ when }) => <code>{when === 'true' ? 'always' : when}</code>, Then: decision }}
          />
        </div>
        <div>
          <h3>Terms</h3>
          <Facts
            of={{
              Provider: `${action.provider}, version ${contract.version}`,
              Key: key ? <code>{key}</code> : 'Chosen by the caller',
              Subject: subject && <code>{subject}</code>,
              'A repeat':
                subject &&
                action.repeatWindow > 0 &&
                `Within ${duration(action.repeatWindow)}: ${words(action.onRepeat)}`,
              Budgets: budgets?.map(({ sum, per, max, window }, index) => (
                <div key={index}>
                  {sum ? <code>{sum}</code> : 'Count'} up to {max.toLocaleString()} in {duration(window)}{' '}
                  {per && (
                    <>
                      for each <code>{per}</code>
                    </>
                  )}
                </div>
              )),
              Compensation: action.compensation,
              Timeout: duration(contract.timeout),
              Escalates: `After ${duration(contract.escalateAfter)} unknown, or ${duration(contract.pendingFor)} pending`,
            }}
          />
        </div>
      </div>
      <details>
        <summary>Contract and params</summary>
        <Code value={{ contract, params: action.params }} />
      </details>
    </Card>
  );
}

export function Actions(): ReactNode {
  const query = useApi<Page<ActionView>>('v1/actions?limit=1000');
  return (
    <div className="stack">
      <h1>Actions</h1>
      <Loaded query={query}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty title="No actions">Add one to outlive.yaml.</Empty>
          ) : (
            items.map((action) => <Action key={action.name} action={action} />)
          )
        }
      </Loaded>
    </div>
  );
}
