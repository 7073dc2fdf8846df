import {
  canonical,
  decode,
  evolve,
  isWorkStream,
  operationOfStream,
  standing,
  type Operation,
  type OperationFact,
  type OperationView,
  type Request,
  type Standing,
  type StoredEvent,
} from '@outlive/domain';
import type { Write } from '@outlive/journal';
import { AccessLog } from './access-log.js';
import { branchesOf } from './branches.js';
import { objectionTo } from './dispatch-rules.js';
import type { Host } from './host.js';
import type { VirtualProvider } from './provider.js';
import { WorkLog } from './work-log.js';
import type { World } from './world.js';

export interface Attempt {
  name: string;
  host: Host;
  deadline: number;
  /** The step at which its `dispatched` became durable. */
  step: number;
  wasWritten: boolean;
  isInFlight: boolean;
  /** A response reached its sender. */
  wasAnswered: boolean;
}

export interface Seen {
  type: string;
  actor: string;
  at: number;
  data: any;
  /** As stored: canonical JSON. */
  payload: string | null;
  step: number;
  /** What the operation showed afterwards. */
  status: string;
}

/** One operation, as an observer who sees everything knows it. */
export interface Case {
  id: string;
  key: string;
  params: { account: string; amount: number };
  request: string;
  operation: Operation;
  shown: Standing;
  events: Seen[];
  attempts: Attempt[];
}

/** Watches the journal, the wire and the ledger, and fails the run when they disagree with a promise. */
export class Witness {
  readonly cases = new Map<string, Case>();
  readonly access: AccessLog;
  readonly work: WorkLog;
  /** For each operation, the step at which it was first asked for. */
  readonly askedAt = new Map<string, number>();

  constructor(
    readonly world: World,
    readonly provider: VirtualProvider,
  ) {
    this.access = new AccessLog(world);
    this.work = new WorkLog(world);
  }

  /** Gives the operation that the event belongs to, if any. */
  record(event: StoredEvent, host: Host, list: readonly Write[]): Case | null {
    const { world } = this;
    const id = operationOfStream(event.stream);
    if (id === null) {
      world.say?.(
        'journal',
        `${event.stream.slice(0, 12)} #${event.revision} ${event.type} ${event.data.slice(0, 120)}`,
      );
      if (isWorkStream(event.stream)) this.work.record(event);
      else this.access.record(event);
      return null;
    }
    const fact = decode<OperationFact>(event);
    const known = this.cases.get(id) ?? this.open(id, event);
    const operation = evolve(id, known.operation, fact);
    const shown = standing(operation);
    world.say?.(
      'journal',
      `${known.key} #${event.revision} ${event.type} by ${event.actor} ${event.data} → ${shown.status}`,
    );
    for (const branch of branchesOf(fact, known.shown, shown)) world.reached.add(branch);

    const { type, actor, at, payload } = event;
    const seen = { type, actor, at, data: fact.data, payload, step: world.step, status: shown.status };
    if (fact.type === 'dispatched') {
      const name = `attempt ${fact.data.attempt} of ${known.key}`;
      // Its checks began after the last event that its sender had read, or after the call that proposed it.
      const read = list.find(({ stream }) => stream === event.stream).expectedRevision;
      const began = known.events[read]?.step ?? this.askedAt.get(id);
      const objection = objectionTo({ witness: this, known, event: seen, release: host.release, began });
      if (objection) world.fail(`${name} was dispatched, though ${objection}`);
      const progress = { wasWritten: false, isInFlight: false, wasAnswered: false };
      known.attempts.push({ name, host, deadline: fact.data.deadline, step: world.step, ...progress });
    }
    if (fact.type === 'authorized' && operation.proposal.work && !this.work.attached.has(id)) {
      world.fail(`${known.key} was authorized, though a handoff of its work would not show it`);
    }
    if (fact.type === 'superseded' && !this.cases.has(fact.data.by)) {
      world.fail(`${known.key} was superseded by an operation that does not exist`);
    }
    known.events.push(seen);
    known.operation = operation;
    known.shown = shown;
    return known;
  }

  /** The first byte of a request is about to leave. */
  sees(host: Host, request: Request): Attempt | null {
    const { world } = this;
    const known = this.cases.get(JSON.parse(request.body).reference);
    const attempt = known?.attempts.findLast((it) => it.host === host && !it.wasWritten);
    if (!attempt) world.fail(`${host.name} sent a request without a durable \`dispatched\` of its own`);
    else if (canonical(request) !== known.request) world.fail(`${attempt.name} sent other bytes than were proposed`);
    else if (host.now() > attempt.deadline) world.fail(`${attempt.name} was written after its deadline`);
    else {
      world.say?.(host.name, `writes ${attempt.name}`);
      attempt.wasWritten = true;
      return attempt;
    }
    return null;
  }

  /** What a caller was told must be in the journal. `type` is the event that their command stands for. */
  acknowledged({ id, key, revision, status }: OperationView, type?: string): void {
    const events = this.cases.get(id)?.events.slice(0, revision + 1) ?? [];
    if (events[revision]?.status !== status || (type && !events.some((event) => event.type === type))) {
      this.world.fail(`a caller was told that ${key} is ${status} at revision ${revision}, and the journal lacks that`);
    }
  }

  /** After every step. */
  checkLedger(): void {
    const { world, provider } = this;
    for (const { id, key, shown } of this.cases.values()) {
      let [effects, wasCommitted] = [0, false];
      for (const entry of provider.ledger) {
        if (entry.reference !== id) continue;
        if (entry.state !== 'failed') effects++;
        wasCommitted ||= entry.wasCommitted;
      }
      if (effects > 1) world.fail(`${key} had its effect ${effects} times`);
      if (effects > 0 && shown.effect === 'none') world.fail(`${key} has an effect, and shows ${shown.status}`);
      if (shown.effect === 'committed' && !wasCommitted) world.fail(`${key} is confirmed without an effect`);
    }
  }

  /** What Outlive still owes; null when every operation has settled or waits for a person. */
  unfinished(): string | null {
    for (const known of this.cases.values()) {
      const { key, shown, operation, attempts } = known;
      const unrecorded = attempts.find(
        (it, index) => it.wasAnswered && it.host.isAlive && !operation.attempts[index].answered,
      );
      if (unrecorded) return `the answer to ${unrecorded.name} was never recorded`;
      if (shown.status === 'proposed' && !operation.proposal.asks && !operation.revoked)
        return `${key} was never authorized`;
      if (shown.next === 'wait' && !this.waitsBehindPerson(known)) return `${key} is still ${shown.status}`;
    }
    return null;
  }

  neighboursOf(known: Case): Case[] {
    if (this.world.scenario.setup.subject === 'none') return [];
    return [...this.cases.values()].filter((it) => it !== known && it.params.account === known.params.account);
  }

  private waitsBehindPerson(known: Case): boolean {
    const isEscalated = ({ shown }: Case): boolean => shown.status === 'escalated';
    if (known.shown.status !== 'authorized') return false;
    return this.access.isPausedSince(Infinity, known.operation) || this.neighboursOf(known).some(isEscalated);
  }

  private open(id: string, { data, payload }: StoredEvent): Case {
    const { params, request } = JSON.parse(payload);
    const { key } = JSON.parse(data);
    const known = {
      id,
      key,
      params,
      request: canonical(request),
      operation: null,
      shown: null,
      events: [],
      attempts: [],
    };
    this.cases.set(id, known);
    return known;
  }
}
