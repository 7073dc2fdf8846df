import { Refusal } from '@outlive/domain';

export const cursorAt = (seq: number): string => Buffer.from(`before:${seq}`).toString('base64url');

export function seqOf(cursor: string): number {
  const seq = Number(/^before:([1-9]\d{0,14})$/.exec(Buffer.from(cursor, 'base64url').toString())?.[1]);
  if (seq > 0 && cursorAt(seq) === cursor) return seq;
  throw new Refusal('invalid_request', 'The cursor is not one that this list gave. Pass it back unchanged.');
}
