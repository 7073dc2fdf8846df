import { resolve } from 'node:path';
import { object, optional, type Reader, text } from '../reading/readers.js';
import type { Config } from '../types.js';
import { listen } from './listen.js';

type Sandbox = NonNullable<Config['sandbox']>;

const loopback: Reader<Sandbox['listen']> = (setting) => {
  const address = listen(setting);
  if (/^(127(\.\d+){3}|::1|localhost)$/i.test(address.host)) return address;
  return setting.fail('the sandbox asks for no key, so it listens only on loopback, such as 127.0.0.1:7412.');
};

export const sandbox: Reader<Config['sandbox']> = optional(
  object<Sandbox>({
    listen: loopback,
    ledger: (setting) => resolve(setting.directory, optional(text, 'data/sandbox-ledger.jsonl')(setting)),
  }),
);
