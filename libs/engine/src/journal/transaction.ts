import { versionOfDefinition } from '@outlive/config';
import {
  consequencesOf,
  evolveHistory,
  objectTo,
  rivalsToWarn,
  streams,
  SYSTEM,
  takeSubject,
  warnOfRevival,
  type BudgetFact,
  type Consequence,
  type DataKeyFact,
  type Fact,
  type FollowUp,
  type History,
  type Link,
  type OperationFact,
  type Recorded,
  type SubjectFact,
  type Tip,
} from '@outlive/domain';
import type { LiveKey } from '../erasure/data-keys.js';
import type { Budgets, Weighing } from '../operations/budgets.js';
import type { Subjects, SubjectReading } from '../operations/subjects.js';
import type { Catalogue } from '../providers/catalogue.js';
import type { Draft } from './draft.js';
import { seal } from './sealing.js';
import type { Store } from './store.js';
import type { StoredOperation } from './stored-operation.js';

/** What a decision read of other streams. Its consequences are written under those revisions: that is the fence. */
export interface Basis {
  subject?: SubjectReading[];
  budgets?: Weighing;
  links?: { links: Link[]; work: Tip | undefined; operations: StoredOperation[] };
  /** For a new operation that has a data subject. */
  sealing?: LiveKey;
}

/** An operation's fact, and who states it. */
export type Statement = OperationFact & { actor?: string };

/** Evidence is in the name of the worker that brought it. What follows from it is not. */
export const statedBy = (actor: string, facts: OperationFact[]): Statement[] =>
  facts.map((fact) => (fact.type === 'observed' ? { actor, ...fact } : fact));

export interface Readers {
  store: Store;
  catalogue: Catalogue;
  subjects: Subjects;
  budgets: Budgets;
}

/** One try at a decision. Nothing that it is given is written before the decision returns. */
export class Transaction {
  /** Each operation as it will stand once this is committed. */
  readonly operations = new Map<string, StoredOperation>();
  readonly followUps: { followUp: FollowUp; history: History }[] = [];

  constructor(
    private readonly readers: Readers,
    readonly draft: Draft,
    /** Reads an operation, once what a restored journal may have forgotten of it is marked. */
    readonly load: (operation: string | StoredOperation) => Promise<StoredOperation>,
    /** Whether it was committed. After false, some of its writes may have happened. */
    readonly ended: Promise<boolean>,
    /** An earlier try lost its append, so what the caller has at hand may be out of date. */
    readonly isRetry: boolean,
  ) {}

  /** Adds facts to an operation, or begins one under this id, with all that follows from them. */
  async change(
    target: StoredOperation | string,
    facts: readonly Statement[],
    actor: string,
    basis: Basis = {},
  ): Promise<StoredOperation> {
    const [id, before] = typeof target === 'string' ? [target, null] : [target.operation.id, target];
    if (before && facts.length === 0 && !basis.links) return before;
    const key = before ? before.key : basis.sealing?.key;
    const stream = streams.operation(id);
    const first = (before?.operation.revision ?? -1) + 1;
    // Before any wait, so that an approval which came in time is not dated after its deadline.
    const { at } = this.draft;
    let after: History | null = before;
    const events: (Fact & { actor: string })[] = [];
    for (const fact of facts) {
      if ('actionHash' in fact.data) await this.define(fact.data.actionHash);
      const payload = key ? seal(fact.payload, key, stream) : fact.payload;
      const { type, data, version, actor: by = actor } = fact;
      const revision = first + events.length;
      const recorded = { type, data, payload: payload && fact.payload, revision, at, actor: by };
      after = evolveHistory(id, after, recorded as Recorded<OperationFact>);
      events.push({ type, data, payload, version, actor: by });
    }
    if (!after) throw new Error(`${id} must begin with its proposal.`);

    const { writes, followUps } = consequencesOf(before?.operation ?? null, after.operation, basis.links?.links);
    let tip = before?.tip;
    for (const consequence of writes) {
      if (consequence.write !== 'events') await this.write(consequence, after, actor, basis);
      else {
        for (const event of events.slice(consequence.from - first, consequence.to - first + 1))
          tip = this.draft.add(stream, tip, [event], event.actor);
      }
    }
    for (const followUp of followUps) this.followUps.push({ followUp, history: after });
    const changed = {
      operation: after.operation,
      details: after.details,
      tip: tip!,
      key,
      characters: before?.characters ?? 0,
    };
    if (facts.length > 0) this.operations.set(id, changed);
    return changed;
  }

  /** An action is in the journal before any event names its hash. */
  private async define(hash: string | undefined): Promise<void> {
    const definition = hash === undefined ? null : await this.readers.catalogue.unstored(hash);
    const stream = streams.action(hash ?? '');
    if (!definition || this.draft.writes.some((write) => write.stream === stream)) return;
    this.draft.add(
      stream,
      undefined,
      [{ type: 'defined', version: versionOfDefinition(definition), data: definition }],
      SYSTEM,
    );
  }

  private async write(
    consequence: Exclude<Consequence, { write: 'events' }>,
    after: History,
    actor: string,
    basis: Basis,
  ): Promise<void> {
    const { store, catalogue, subjects, budgets } = this.readers;
    const { draft } = this;
    const { id, attempts, proposedBy, amendedBy, proposal } = after.operation;
    switch (consequence.write) {
      case 'enrolment': {
        const enrolled: DataKeyFact = { type: 'enrolled', data: { operation: id } };
        draft.share(streams.dataKey(consequence.dataKey), basis.sealing?.tip, [enrolled], SYSTEM);
        return;
      }
      case 'link': {
        const { link } = consequence;
        const linked = basis.links?.operations.find(({ operation }) => operation.id === link.id);
        if (link.to === 'work')
          draft.share(streams.work(link.id), basis.links?.work, link.facts, amendedBy ?? proposedBy);
        else await this.change(this.operations.get(link.id) ?? linked!, link.facts, amendedBy ?? proposedBy);
        return;
      }
      case 'objection': {
        const { repeatWindow } = (await catalogue.governing(after.operation)).definition;
        const stream = subjects.objectionsOf(after);
        const last = await subjects.lastObjection(stream);
        draft.add(stream!, last, objectTo(last, id, repeatWindow, draft.at), actor);
        return;
      }
      case 'charge':
        for (const { stream, tip, amount, room } of (basis.budgets ?? (await budgets.weighStored(after))).entries) {
          const data = { operation: id, attempt: attempts.length, amount, revision: consequence.revision };
          // What was judged to be over the budget is so whatever else comes first.
          draft.share(
            stream,
            tip,
            [{ type: 'reserved', data } satisfies BudgetFact],
            SYSTEM,
            room < 0 ? Infinity : room,
          );
        }
        return;
      case 'subject taken': {
        const guardEnds = draft.at + (await catalogue.governing(after.operation)).definition.repeatWindow;
        for (const { stream, tip, neighbours } of basis.subject!)
          draft.add(stream, tip, [takeSubject(neighbours, id, guardEnds)], SYSTEM);
        return;
      }
      case 'subject reopened':
        for (const stream of subjects.streamsOf(after)) {
          const reopened: SubjectFact = { type: 'reopened', data: { operation: id, revision: consequence.revision } };
          draft.add(stream, await store.readOne(stream), [reopened], SYSTEM);
        }
        return;
      case 'warning to rivals': {
        // A new compensation is linked under its target's revision, so the target is warned as well.
        const target = proposal.compensates === undefined ? [] : [await store.load(proposal.compensates)];
        for (const rival of [...target, ...rivalsToWarn(after, await subjects.contenders(after))])
          await this.change(this.operations.get(rival.operation.id) ?? rival, [warnOfRevival(id)], SYSTEM);
      }
    }
  }
}
