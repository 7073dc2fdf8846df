import type { ReactNode } from 'react';
import type { EventView, Operation } from '../api/types.js';
import { href } from '../route.js';
import { asText, toneOf } from '../ui/text.js';

interface GraphNode {
  role: string;
  name: string;
  link?: string;
  tone?: string;
  /** A decision that no longer stands. */
  isVoid?: boolean;
}

const BOX = { width: 210, height: 44, gap: 10, between: 60 };
const LONGEST_NAME = 25;
const MOST_ATTEMPTS = 4;

const operationNode = (role: string, id: string | null, isVoid = false): GraphNode[] =>
  id === null ? [] : [{ role, name: id, link: href('operations', id), isVoid }];

function causesOf(operation: Operation, events: EventView[]): GraphNode[] {
  const { proposedBy, definition, work } = operation;
  const lastHold = events.findLast(({ type }) => type === 'revoked')?.revision ?? -1;
  const decisions = events
    .filter(({ type }) => type === 'authorized' || type === 'denied')
    .map(({ type, actor, data, revision }) => ({
      role: `${type === 'denied' ? 'denied' : data.by === 'policy' ? 'allowed' : 'approved'} by${revision < lastHold ? ', then revoked' : ''}`,
      name: data.by !== 'policy' ? actor : data.rule === undefined ? 'policy' : `policy rule ${Number(data.rule) + 1}`,
      isVoid: revision < lastHold,
    }));
  return [
    { role: 'proposed by', name: proposedBy },
    ...(definition ? [{ role: 'under the definition', name: Object.values(definition).join(' · ') }] : []),
    ...(work ? [{ role: 'for the work', name: work, link: href('work', work) }] : []),
    ...decisions,
    ...operationNode('supersedes', operation.supersedes, true),
    ...operationNode('comes after', operation.after),
    ...operationNode('compensates', operation.compensates),
  ];
}

function resultsOf({ attempts, outcome, supersededBy, compensatedBy, status }: Operation): GraphNode[] {
  return [
    ...attempts.slice(-MOST_ATTEMPTS).map(({ number, finding }) => ({
      role: `attempt ${number}`,
      name: finding ?? 'on its way',
      tone: toneOf(finding ?? 'dispatched'),
    })),
    ...(outcome
      ? [{ role: `outcome, by ${outcome.source}`, name: outcome.providerId ?? status, tone: toneOf(status) }]
      : []),
    ...operationNode('superseded by', supersededBy),
    ...operationNode('compensated by', compensatedBy),
  ];
}

function Box({
  node: { role, name, link, tone = 'plain', isVoid },
  x,
  y,
}: {
  node: GraphNode;
  x: number;
  y: number;
}): ReactNode {
  const text = asText(name);
  const box = (
    <g transform={`translate(${x} ${y})`} className={`node ${tone} ${isVoid ? 'void' : ''}`}>
      <title>{`${role} ${text}`}</title>
      <rect width={BOX.width} height={BOX.height} rx={7} />
      <text x={10} y={17} className="role">
        {role}
      </text>
      <text x={10} y={34}>
        {text.length > LONGEST_NAME ? `${text.slice(0, LONGEST_NAME - 1)}…` : text}
      </text>
    </g>
  );
  return link ? <a href={link}>{box}</a> : box;
}

/** What led to the operation stands on its left, and what came of it on its right. */
export function ProvenanceGraph({ operation, events }: { operation: Operation; events: EventView[] }): ReactNode {
  const self = {
    role: `${operation.action}, ${operation.status}`,
    name: operation.key,
    tone: toneOf(operation.status),
  };
  const columns: GraphNode[][] = [causesOf(operation, events), [self], resultsOf(operation)];
  const step = BOX.height + BOX.gap;
  const height = Math.max(...columns.map(({ length }) => length)) * step;
  const placed = columns.flatMap((nodes, column) =>
    nodes.map((node, row) => ({
      node,
      column,
      x: 1 + column * (BOX.width + BOX.between),
      y: (height - nodes.length * step + BOX.gap) / 2 + row * step,
    })),
  );
  const edge = ({ column, x, y }: (typeof placed)[number]): string => {
    const [from, to] = column === 0 ? [y + BOX.height / 2, height / 2] : [height / 2, y + BOX.height / 2];
    const start = column === 0 ? x + BOX.width : x - BOX.between;
    const middle = start + BOX.between / 2;
    return `M${start} ${from}C${middle} ${from} ${middle} ${to} ${start + BOX.between} ${to}`;
  };
  return (
    <div className="graph" tabIndex={0} role="group" aria-label="Provenance graph">
      <svg viewBox={`0 0 ${3 * BOX.width + 2 * BOX.between + 2} ${height}`}>
        {placed.map(
          (each, index) =>
            each.column !== 1 && <path key={index} d={edge(each)} className={each.node.isVoid ? 'void' : ''} />,
        )}
        {placed.map((each, index) => (
          <Box key={index} {...each} />
        ))}
      </svg>
    </div>
  );
}
