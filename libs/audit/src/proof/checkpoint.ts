import { createPrivateKey, createPublicKey, sign, verify, type KeyObject } from 'node:crypto';
import { canonical, SetupError } from '@outlive/domain';
import { isMark, type Mark } from './digest.js';

/** A digest of the journal so far, to be kept where the journal's keepers cannot change it. This shape is a format. */
export interface Checkpoint extends Mark {
  outlive: 'checkpoint';
  format: 1;
  namespace: string | null;
  at: string;
  /** Digests along the way. They prove nothing more, but tell where a difference begins. */
  marks: Mark[];
  /** Ed25519 over the canonical JSON of everything else, in base64. */
  signature?: string;
}

/** `name` is what messages call the text. */
export function parseCheckpoint(text: string, name: string): Checkpoint {
  const wrong = (cause: string): SetupError => new SetupError(`${name} is not a checkpoint: ${cause}.`);
  let value: Partial<Checkpoint> | null;
  try {
    value = JSON.parse(text) as Partial<Checkpoint> | null;
  } catch {
    throw wrong(text.trim() === '' ? 'it is empty' : 'it is not one JSON value, or it was cut short');
  }
  if (value?.outlive !== 'checkpoint') throw wrong('"outlive checkpoint" did not write it');
  if (value.format !== 1) {
    throw new SetupError(
      `${name} has format ${JSON.stringify(value.format)}, and this release reads 1. Upgrade Outlive.`,
    );
  }
  const { marks, signature = '', at } = value;
  const isWhole =
    Array.isArray(marks) && marks.every(isMark) && typeof signature === 'string' && typeof at === 'string';
  if (!isWhole || !isMark(value)) throw wrong('a field is missing or malformed');
  return value as Checkpoint;
}

export function parseSigningKey(pem: string, name: string, half: 'private' | 'public'): KeyObject {
  let key: KeyObject | undefined;
  try {
    key = half === 'private' ? createPrivateKey(pem) : createPublicKey(pem);
  } catch {
    // OpenSSL's own message names no cause.
  }
  if (key?.asymmetricKeyType === 'ed25519') return key;
  const command = half === 'private' ? 'openssl genpkey -algorithm ed25519' : 'openssl pkey -in PRIVATE.pem -pubout';
  throw new SetupError(`${name} is not an Ed25519 ${half} key in PEM, without a passphrase. "${command}" makes one.`);
}

const signedBytes = (checkpoint: Checkpoint): Buffer => Buffer.from(canonical({ ...checkpoint, signature: undefined }));

export const signed = (checkpoint: Checkpoint, key: KeyObject): Checkpoint => ({
  ...checkpoint,
  signature: sign(null, signedBytes(checkpoint), key).toString('base64'),
});

export function flawOfSignature(checkpoint: Checkpoint, key: KeyObject): string | null {
  if (checkpoint.signature === undefined) return 'The checkpoint is not signed.';
  return verify(null, signedBytes(checkpoint), key, Buffer.from(checkpoint.signature, 'base64'))
    ? null
    : 'The checkpoint was changed after it was signed, or another key signed it.';
}
