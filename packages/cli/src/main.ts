#!/usr/bin/env node
import { printableLines, UserError } from '@odradek/platform';
import { Command, CommanderError, type CommandUnknownOpts } from '@commander-js/extra-typings';
import manifest from '../../../package.json' with { type: 'json' };
import { UsageError } from './commands/admin/common/usage.ts';
import { adminCommands } from './commands/admin/index.ts';
import { brokerCommand } from './commands/broker.ts';
import { checkCommand } from './commands/check/command.ts';
import { clusterCommands } from './commands/cluster/index.ts';
import { dashboardCommand } from './commands/dashboard/index.ts';
import { demoCommand } from './commands/demo/index.ts';

const FAILURE_EXIT_CODE = 1;
const USAGE_EXIT_CODE = 2;

const program = new Command('odradek')
  .description('A Kafka-compatible broker cluster')
  .version(manifest.version)
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .enablePositionalOptions()
  .exitOverride();

function addGroup(heading: string, commands: readonly CommandUnknownOpts[]): void {
  for (const command of commands) program.addCommand(command.helpGroup(heading));
}

addGroup('Run a cluster:', [...clusterCommands, dashboardCommand, demoCommand, brokerCommand]);
addGroup('Test an application:', [checkCommand]);
addGroup('Use any Kafka cluster:', adminCommands);
// Declaring these loads the library's table of operations, which the other commands need not wait for.
if (!program.commands.some((command) => command.name() === process.argv[2])) {
  const { operationCommands } = await import('./commands/operations/index.ts');
  addGroup('Control a local cluster:', await operationCommands());
}

function fail(line: string, exitCode: number): void {
  process.stderr.write(`${printableLines(line)}\n`, () => process.exit(exitCode));
}

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own message.
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : USAGE_EXIT_CODE);
  if (error instanceof UsageError) fail(`error: ${error.message}`, USAGE_EXIT_CODE);
  else if (error instanceof UserError) fail(`odradek: ${error.message}`, FAILURE_EXIT_CODE);
  else throw error;
}
