import type { Command } from 'commander';
import { EXIT } from '../exit.js';
import { jsonOption, printJson } from '../options.js';

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description('crash a real server in the middle of a credit, on a sandbox provider, and show the recovery')
    .addOption(jsonOption())
    .action(async ({ json }: { json?: boolean }) => {
      const [{ playDemo }, { narrator }] = await Promise.all([
        import('../demo/play.js'),
        import('../demo/narrator.js'),
      ]);
      const result = await playDemo(json ? null : narrator);
      if (json) printJson(result);
      if (!result.asPromised) process.exitCode = EXIT.foundSomething;
    });
}
