import { hash } from 'node:crypto';
import serialize from 'canonicalize';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** For a value that `JSON.stringify` would not write canonically, in whatever order its members were added. */
const UNUSUAL = Symbol('unusual');

/** `Array.prototype.sort` allocates about a kilobyte at each call, and most objects have a handful of keys. */
export function sortedKeys(value: object): string[] {
  const keys = Object.keys(value);
  if (keys.length > 32) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next]!;
    let at = next;
    for (; at > 0 && keys[at - 1]! > key; at--) keys[at] = keys[at - 1]!;
    keys[at] = key;
  }
  return keys;
}

function inOrder(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : UNUSUAL;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map(inOrder);
    return items.includes(UNUSUAL) ? UNUSUAL : items;
  }
  if ('toJSON' in value) return UNUSUAL;
  const copy: Record<string, unknown> = {};
  for (const key of sortedKeys(value)) {
    // An object lists keys that are numbers first, by their value.
    if ((key >= '0' && key < ':') || key === '__proto__') return UNUSUAL;
    const member = inOrder((value as Record<string, unknown>)[key]);
    if (member === UNUSUAL) return UNUSUAL;
    if (member !== undefined) copy[key] = member;
  }
  return copy;
}

/** RFC 8785. Members that are `undefined` are left out. The library takes several times as long as the usual way here. */
export function canonical(value: unknown): string {
  const ordered = inOrder(value);
  return ordered === UNUSUAL ? (serialize as unknown as typeof canonical)(value) : JSON.stringify(ordered);
}

export const sha256 = (text: string | Uint8Array): string => hash('sha256', text, 'hex');

export const sameJson = (a: unknown, b: unknown): boolean => canonical(a ?? null) === canonical(b ?? null);
