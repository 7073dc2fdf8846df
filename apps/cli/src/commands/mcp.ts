import type { Command } from 'commander';
import { ENVIRONMENT_HELP, remotely } from '../remote/remotely.js';

/** A host waits about a minute for a tool, and the wait for the outcome comes on top of this. */
const RETRY_SECONDS = 10;

export function addMcp(program: Command): void {
  program
    .command('mcp')
    .description('serve the MCP tools over standard input and output, for a host that starts its servers')
    .addHelpText('after', `${ENVIRONMENT_HELP}\nExample:\n  OUTLIVE_KEY="$(cat data/agent.key)" outlive mcp`)
    .action(() =>
      remotely(async (connection) => {
        // A wrong URL or key shows at once, and not in the middle of a conversation.
        await connection.send('GET', '/v1/me');
        const [{ Connection }, { mcpServer }, { StdioServerTransport }] = await Promise.all([
          import('@outlive/client'),
          import('../../../server/src/mcp/mcp-server.js'),
          import('@modelcontextprotocol/sdk/server/stdio.js'),
        ]);
        await mcpServer(new Connection({ retrySeconds: RETRY_SECONDS })).connect(new StdioServerTransport());
      }),
    );
}
