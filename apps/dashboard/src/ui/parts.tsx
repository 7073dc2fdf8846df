import { useEffect, useId, useRef, type ReactNode } from 'react';
import { asText } from './text.js';

export function Card({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="card">
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Entries without a value are left out. */
export const Facts = ({ of }: { of: Record<string, ReactNode> }): ReactNode => (
  <dl className="facts">
    {Object.entries(of)
      .filter(([, value]) => value !== null && value !== undefined && value !== false)
      .map(([name, value]) => (
        <div key={name}>
          <dt>{asText(name)}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

export const Values = ({ of }: { of: object }): ReactNode => (
  <Facts
    of={Object.fromEntries(Object.entries(of).map(([name, value]) => [name, <code key={name}>{asText(value)}</code>]))}
  />
);

/** At phone width each row becomes a block, and `data-label` names its cells. */
export function Table<Row>({
  rows,
  columns,
}: {
  rows: Row[];
  columns: Record<string, (row: Row) => ReactNode>;
}): ReactNode {
  return (
    <table>
      <thead>
        <tr>
          {Object.keys(columns).map((name) => (
            <th key={name} scope="col">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            {Object.entries(columns).map(([name, cell]) => (
              <td key={name} data-label={name}>
                <span>{cell(row)}</span>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export const Field = ({ label, children }: { label: string; children: ReactNode }): ReactNode => (
  <label className="field">
    <span>{label}</span>
    {children}
  </label>
);

interface DialogProps {
  title: string;
  /** Left out while there is nothing to confirm. */
  confirm?: string;
  isDangerous?: boolean;
  isDisabled?: boolean;
  onConfirm(fields: Record<string, string>): void;
  onClose(): void;
  children: ReactNode;
}

export const fieldsOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries(new FormData(form)) as Record<string, string>;

export function Dialog(props: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={() => props.onClose()}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          props.onConfirm(fieldsOf(event.currentTarget));
        }}
      >
        <h2 id={heading}>{props.title}</h2>
        {props.children}
        <div className="buttons">
          {props.confirm && (
            <button className={props.isDangerous ? 'danger' : 'primary'} disabled={props.isDisabled}>
              {props.confirm}
            </button>
          )}
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </div>
      </form>
    </dialog>
  );
}

export const ReasonField = (): ReactNode => (
  <Field label="Reason, for the record">
    <textarea name="reason" required rows={2} maxLength={4000} />
  </Field>
);

export function Pager({ first, next }: { first: string | null; next: string | null }): ReactNode {
  if (!first && !next) return null;
  return (
    <nav className="buttons" aria-label="Paging">
      {first && <a href={first}>← First page</a>}
      {next && <a href={next}>Next page →</a>}
    </nav>
  );
}
