import type { KeyObject } from 'node:crypto';
import type { Verdict } from '@outlive/audit';
import type { Command } from 'commander';
import { EXIT } from '../exit.js';
import { configOption, jsonOption, printJson } from '../options.js';
import { progress } from '../terminal/progress.js';
import { reading } from '../reading.js';

export function addProof(program: Command): void {
  program
    .command('checkpoint')
    .description('check the journal, and print a digest of it so far, as JSON, to be kept elsewhere')
    .option('--sign <file>', 'sign it with this Ed25519 private key (PEM)')
    .addOption(configOption())
    .addOption(jsonOption())
    .action(checkpoint);
  program
    .command('verify')
    .description('check every hash chain, and that the journal still begins as a checkpoint says')
    .option('--checkpoint <file>', 'what `outlive checkpoint` printed earlier')
    .option('--public-key <file>', 'require the checkpoint to be signed by this Ed25519 key (PEM)')
    .addOption(configOption())
    .addOption(jsonOption())
    .action(verify);
}

async function readKey(file: string | undefined, half: 'private' | 'public'): Promise<KeyObject | null> {
  if (file === undefined) return null;
  const [{ readText }, { parseSigningKey }] = await Promise.all([import('@outlive/config'), import('@outlive/audit')]);
  return parseSigningKey(readText(file), file, half);
}

const describe = ({ findings, moreFindings }: Verdict): string =>
  [...findings, ...(moreFindings > 0 ? [`…and ${moreFindings} more.`] : [])].join('\n');

async function checkpoint(options: { config: string; sign?: string }): Promise<void> {
  const audit = await import('@outlive/audit');
  const key = await readKey(options.sign, 'private');
  const verdict = await reading(options.config, (journal) => audit.verify(journal, null, progress('Checking')));
  if (verdict.findings.length > 0) {
    console.error(`The journal is not intact, so it gets no checkpoint.\n${describe(verdict)}`);
    process.exitCode = EXIT.foundSomething;
  } else console.log(JSON.stringify(key ? audit.signed(verdict.checkpoint, key) : verdict.checkpoint));
}

async function verify(options: {
  config: string;
  checkpoint?: string;
  publicKey?: string;
  json?: boolean;
}): Promise<void> {
  const [audit, { readText }] = await Promise.all([import('@outlive/audit'), import('@outlive/config')]);
  const file = options.checkpoint;
  const earlier = file === undefined ? null : audit.parseCheckpoint(readText(file), file);
  const key = await readKey(options.publicKey, 'public');
  if (key && !earlier) throw new Error("--public-key checks a checkpoint's signature, so it needs --checkpoint.");

  const verdict = await reading(options.config, (journal) => audit.verify(journal, earlier, progress('Checking')));
  const { findings, moreFindings, streams } = verdict;
  const { events } = verdict.checkpoint;
  const forgery = earlier && key && audit.flawOfSignature(earlier, key);
  if (forgery) findings.unshift(forgery);
  const intact = findings.length === 0;
  if (!intact) process.exitCode = EXIT.foundSomething;
  if (options.json) return printJson({ intact, events, streams, findings, moreFindings });
  if (!intact) return console.log(describe(verdict));

  console.log(`Every chain is intact: ${events} events in ${streams} streams.`);
  if (!earlier) return console.log('Only --checkpoint can show a cut tail, a dropped stream or a chain hashed anew.');
  console.log(`The first ${earlier.events} are as the checkpoint of ${earlier.at} says.`);
  if (key) console.log('Its signature is good.');
  else if (earlier.signature !== undefined) console.log('Its signature was not checked: that takes --public-key.');
}
