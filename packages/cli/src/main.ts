#!/usr/bin/env node
import { printableLines, UserError } from '@odradek/platform';
import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { registerAdminCommands } from './commands/admin/index.ts';
import { registerBrokerCommand } from './commands/broker.ts';
import { registerClusterCommands } from './commands/cluster/index.ts';
import { registerDashboardCommand } from './commands/dashboard/index.ts';
import { registerDemoCommand } from './commands/demo/index.ts';

const FAILURE_EXIT_CODE = 1;
const USAGE_EXIT_CODE = 2;

const program = new Command('odradek')
  .description('A Kafka-compatible broker cluster')
  .version(manifest.version)
  .exitOverride();
registerClusterCommands(program);
registerDashboardCommand(program);
registerDemoCommand(program);
registerAdminCommands(program);
registerBrokerCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own message.
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : USAGE_EXIT_CODE);
  if (!(error instanceof UserError)) throw error;
  process.stderr.write(`odradek: ${printableLines(error.message)}\n`, () => process.exit(FAILURE_EXIT_CODE));
}
