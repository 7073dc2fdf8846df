import { canonical, sha256, SYSTEM, type Definition, type Json, type JsonObject } from '@outlive/domain';

/** W3C PROV-JSON: for each kind of record, the records by their identifiers. */
export type ProvJson = Record<string, JsonObject>;

/** What is null or undefined is left out. */
export type Attributes = Record<string, Json | undefined>;

/** Each relation, with the names of its two ends. */
const RELATIONS = {
  used: ['activity', 'entity'],
  wasGeneratedBy: ['entity', 'activity'],
  wasInvalidatedBy: ['entity', 'activity'],
  wasAssociatedWith: ['activity', 'agent'],
  wasAttributedTo: ['entity', 'agent'],
  wasInformedBy: ['informed', 'informant'],
  wasDerivedFrom: ['generatedEntity', 'usedEntity'],
  wasInfluencedBy: ['influencee', 'influencer'],
  hadMember: ['collection', 'entity'],
} as const;

export const qualified = (name: string): JsonObject => ({ $: name, type: 'prov:QUALIFIED_NAME' });

export const instant = (time: number): JsonObject => ({ $: new Date(time).toISOString(), type: 'xsd:dateTime' });

/** Leaves only what is safe both in a URI and in a PROV-N name. */
export const escape = (text: string): string =>
  text.replace(/[^\w-]+/g, (run) => Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'));

/** Names without a prefix are Outlive's own. */
function present(attributes: Attributes): JsonObject {
  const entries = Object.entries(attributes).filter(([, value]) => value !== undefined && value !== null);
  return Object.fromEntries(entries.map(([name, value]) => [name.includes(':') ? name : `outlive:${name}`, value!]));
}

/** Identifiers are the same in every document of a namespace, so documents can be merged. */
export class ProvDocument {
  readonly json: ProvJson;
  private readonly relations = new Set<string>();

  constructor(namespace: string) {
    this.json = { prefix: { outlive: 'urn:outlive:terms:', id: `urn:outlive:id:${escape(namespace)}:` } };
  }

  entity(id: string, type: string, attributes: Attributes = {}): string {
    return this.element('entity', id, type, attributes);
  }

  /** One event of the journal, and who caused it. */
  activity(
    id: string,
    type: string,
    event: { at: number; actor: string; hash: string },
    role: string,
    more: Attributes,
  ): string {
    const time = new Date(event.at).toISOString();
    this.element('activity', id, type, { 'prov:startTime': time, eventHash: event.hash, ...more });
    this.relate('wasAssociatedWith', id, this.agent(event.actor), { 'prov:role': qualified(`outlive:${role}`) });
    return id;
  }

  agent(principal: string): string {
    const type = principal === SYSTEM ? 'prov:SoftwareAgent' : 'outlive:Principal';
    return this.element('agent', `id:principal/${escape(principal)}`, type, { 'prov:label': principal });
  }

  /** An agent's code version, model, prompt and tools. */
  definition(definition: Definition): string {
    const fields = Object.entries(definition).map(([name, value]) => [`definition.${escape(name)}`, value]);
    const id = `id:definition/${sha256(canonical(definition)).slice(0, 32)}`;
    return this.entity(id, 'outlive:Definition', Object.fromEntries(fields) as Attributes);
  }

  /** Each is stated once, though the streams at both of its ends may tell of it. */
  relate(kind: keyof typeof RELATIONS, from: string, to: string, attributes: Attributes = {}): void {
    const [first, second] = RELATIONS[kind];
    const ends = { [`prov:${first}`]: from, [`prov:${second}`]: to };
    const relation = present({ ...ends, ...attributes });
    const text = kind + JSON.stringify(relation);
    if (!this.relations.has(text)) (this.json[kind] ??= {})[`_:r${this.relations.add(text).size}`] = relation;
  }

  /** A second description of the same thing adds to the first. */
  private element(kind: 'entity' | 'activity' | 'agent', id: string, type: string, attributes: Attributes): string {
    const records = (this.json[kind] ??= {});
    records[id] = {
      ...(records[id] as JsonObject | undefined),
      ...present({ 'prov:type': qualified(type), ...attributes }),
    };
    return id;
  }
}
