import { readFileSync } from 'node:fs';
import { parseConfig } from '../config.js';

export const SAMPLE = readFileSync('libs/config/src/spec/outlive.yaml', 'utf8');
export const ENV = { AGENT_KEY: 'agent-key-0123456789', BILLING_TOKEN: 'billing-secret' };

/** The sample, with the first `from` replaced by `to`. */
export function edited(from: string, to: string, env = {}, directory = '/etc/outlive') {
  if (!SAMPLE.includes(from)) throw new Error(`The sample has no ${from}`);
  return parseConfig(
    SAMPLE.replace(from, () => to),
    { directory, env: { ...ENV, ...env } },
  );
}

export const creditOf = (config) => config.actions.get('credit');
