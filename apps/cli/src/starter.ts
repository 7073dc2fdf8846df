import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { SetupError } from '@outlive/domain';
import { DEFAULT_CONFIG } from './options.js';
import { sandboxCreditYaml } from './sandbox/credit-action.js';

const JOURNAL = 'data/journal.db';
const AGENT_KEY = 'data/agent.key';
const LEAD_KEY = 'data/lead.key';
const SANDBOX = '127.0.0.1:${OUTLIVE_SANDBOX_PORT:-7412}';

const freshKey = (): string => `olk_${randomBytes(24).toString('hex')}`;

const starter = (
  agentKey: string,
  leadKey: string,
): string => `# It holds keys: keep it out of version control, or write them as \${NAME} to read the environment.
listen: "127.0.0.1:\${OUTLIVE_PORT:-7411}"
journal: sqlite:${JOURNAL}
# Operation ids derive from the namespace, so it cannot change once the journal exists.
namespace: outlive-${randomBytes(6).toString('hex')}

principals:
  - { id: "agent:support", roles: [agent], key: "${agentKey}" }
  - { id: "user:lead", roles: [approver, operator, admin], key: "${leadKey}" }

# A pretend billing provider, served by the same process. Remove it once you have a real one.
sandbox:
  listen: "${SANDBOX}"

${sandboxCreditYaml(`"http://${SANDBOX}"`)}`;

/** Writes a configuration that works as it is into the current folder, with a copy of each key for use in a shell. */
export function writeStarter(): void {
  if (existsSync(JOURNAL)) {
    throw new SetupError(
      `${JOURNAL} is here, but ${DEFAULT_CONFIG} is not. Name its configuration with --config, or move data/ away to start afresh.`,
    );
  }
  const [agentKey, leadKey] = [freshKey(), freshKey()];
  try {
    mkdirSync('data', { recursive: true, mode: 0o700 });
    writeFileSync(DEFAULT_CONFIG, starter(agentKey, leadKey), { mode: 0o600, flag: 'wx' });
    writeFileSync(AGENT_KEY, `${agentKey}\n`, { mode: 0o600 });
    writeFileSync(LEAD_KEY, `${leadKey}\n`, { mode: 0o600 });
  } catch (error) {
    throw new SetupError(`Cannot write a starter configuration in ${process.cwd()}: ${(error as Error).message}`);
  }
  console.error(
    `There was no ${DEFAULT_CONFIG}, so a starter was written, with fresh keys and a sandbox provider.\n` +
      `The agent's key is also in ${AGENT_KEY}, and the approver's in ${LEAD_KEY}.`,
  );
}

export const firstRequest = (url: string): string => `
Propose a credit, from this folder:

  curl -sS '${url}/v1/operations?wait=10' \\
    -H "Authorization: Bearer $(cat ${AGENT_KEY})" \\
    -d '{"action":"credit","key":"ticket-4711","params":{"account":"a1","amount":2500}}'
`;
