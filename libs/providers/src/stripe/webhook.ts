import { createHmac, timingSafeEqual } from 'node:crypto';
import { Refusal } from '@outlive/domain';
import { at, textOrNull } from '../built-in/fields.js';
import { parseExact } from '../exact-json.js';
import { operationOf } from './protocol.js';

const TOLERANCE = 300_000;

/** Where to look. Nothing else of a webhook is believed: they come late, twice, and in any order. */
export interface Hint {
  operation: string | null;
  providerId: string | null;
}

function checkSignature(body: Uint8Array, header: string, secret: string, now: number): void {
  const valuesOf = (scheme: string): string[] =>
    header
      .split(',')
      .flatMap((part) => (part.trim().startsWith(`${scheme}=`) ? part.trim().slice(scheme.length + 1) : []));
  const [time = ''] = valuesOf('t');
  const expected = createHmac('sha256', secret).update(`${time}.`).update(body).digest();
  // While a secret is rolled, Stripe signs with both.
  const isSigned = valuesOf('v1').some(
    (hex) => /^[\da-f]{64}$/.test(hex) && timingSafeEqual(Buffer.from(hex, 'hex'), expected),
  );
  if (!isSigned || !/^\d{1,12}$/.test(time)) {
    throw new Refusal(
      'invalid_request',
      "Stripe-Signature does not match the body. Check the provider's webhookSecret.",
    );
  }
  if (Math.abs(now - Number(time) * 1000) > TOLERANCE) {
    throw new Refusal('invalid_request', `The signature is more than ${TOLERANCE / 1000} s from this server's time.`);
  }
}

/** `body` is the bytes as they came. Throws an `invalid_request` refusal; null for an event that is not about a refund. */
export function readStripeWebhook(body: Uint8Array, signature: string, secret: string, now: number): Hint | null {
  checkSignature(body, signature, secret, now);
  const object = at(parseExact(new TextDecoder().decode(body)), 'data.object');
  const operation = operationOf(object);
  const providerId = at(object, 'object') === 'refund' ? textOrNull(object, 'id') : null;
  return operation === null && providerId === null ? null : { operation, providerId };
}
