import type { Command } from 'commander';
import { configOption, jsonOption, printJson } from '../options.js';

export function addCheck(program: Command): void {
  program
    .command('check')
    .description("validate the configuration, and print each action's guarantee")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(check);
}

async function check(options: { config: string; json?: boolean }): Promise<void> {
  const [{ loadConfig }, { promisesOf }] = await Promise.all([
    import('@outlive/config'),
    import('../check/promises.js'),
  ]);
  const config = loadConfig(options.config);
  const actions = await promisesOf(config);
  if (options.json) return printJson({ namespace: config.namespace, actions });

  console.log(`${options.config} is valid, for the namespace ${config.namespace}.`);
  for (const { name, provider, guarantee, promise, afterLostAnswer } of actions) {
    console.log(`\n${name} (on ${provider}): ${guarantee}\n  ${promise}\n  ${afterLostAnswer}`);
  }
}
