import type { Command } from 'commander';
import { EXIT } from '../exit.js';
import { jsonOption, printJson } from '../options.js';

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description('crash a real server in the middle of a credit, on a sandbox provider, and show the recovery')
    .option('--dashboard', 'instead, leave a server running with operations in many states, to explore in a browser')
    .addOption(jsonOption())
    .action(async ({ json, dashboard }: { json?: boolean; dashboard?: boolean }) => {
      if (dashboard) return showDashboard(json);
      const [{ playDemo }, { narrator }] = await Promise.all([
        import('../demo/play.js'),
        import('../demo/narrator.js'),
      ]);
      const result = await playDemo(json ? null : narrator);
      if (json) printJson(result);
      if (!result.asPromised) process.exitCode = EXIT.foundSomething;
    });
}

async function showDashboard(json = false): Promise<void> {
  const { url, key } = await (await import('../demo/showcase.js')).startShowcase();
  if (json) return console.log(JSON.stringify({ url, key }));
  console.log(`Open ${url} and sign in with this key, as user:lead:\n\n  ${key}\n`);
  console.log('The providers are pretend, and all else is real. Ctrl-C stops it, and removes its data.');
}
