import { dirname, resolve } from 'node:path';
import { SetupError } from '@outlive/domain';
import { readText } from './reading/files.js';
import { duration, object, optional, positiveDuration, type Reader, text } from './reading/readers.js';
import { readDocument, type Setting } from './reading/setting.js';
import type { Surroundings } from './reading/substitution.js';
import { actions } from './sections/actions.js';
import { DEFAULT_LISTEN, listen } from './sections/listen.js';
import { oidc } from './sections/oidc.js';
import { principals } from './sections/principals.js';
import { providers } from './sections/providers.js';
import { sandbox } from './sections/sandbox.js';
import { notifications, telemetry } from './sections/signals.js';
import { journal, keys, views } from './sections/storage.js';
import type { Config } from './types.js';

/** Lets one section draw on another, which is still read only once. */
function once<T>(read: () => T): () => T {
  let result: T | undefined;
  return () => (result ??= read());
}

const config: Reader<Config> = (root: Setting) => {
  const theJournal = once(() => journal(root.at('journal')));
  const theViews = once(() => views(root.at('views'), theJournal()));
  const theProviders = once(() => providers(root.at('providers')));
  const theActions = once(() => actions(root.at('actions'), theProviders()));
  return object<Config>({
    listen: optional(listen, DEFAULT_LISTEN),
    journal: theJournal,
    views: theViews,
    keys: (setting) => keys(setting, theJournal(), theViews()),
    namespace: text,
    clockSkew: optional(duration, 1000),
    stallAfter: optional(positiveDuration, 600_000),
    sandbox,
    telemetry,
    notifications: (setting) => notifications(setting, [...theActions().keys()]),
    oidc,
    providers: theProviders,
    actions: theActions,
    principals: (setting) => principals(setting, [...theActions().keys()]),
  })(root);
};

/** Throws a `SetupError` for the first mistake. `file` only names the text in that message. */
export function parseConfig(
  content: string,
  { file = 'outlive.yaml', ...rest }: Surroundings & { file?: string },
): Config {
  return config(readDocument(file, content, rest));
}

export function loadConfig(file: string, env: Surroundings['env'] = process.env): Config {
  let content: string;
  try {
    content = readText(file);
  } catch (error) {
    throw new SetupError(`The configuration ${(error as Error).message}`);
  }
  return parseConfig(content, { file, directory: dirname(resolve(file)), env });
}
