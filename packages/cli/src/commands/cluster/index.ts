import { integer } from '../admin/common/usage.ts';
import { parseTarget } from './arguments.ts';
import { localCommand } from './local-command.ts';
import { run, up } from './start-flags.ts';

up.action(async (flags) => (await import('./up.ts')).up(flags));
run.action(async (program, args, flags) => (await import('./run.ts')).run([program, ...args], flags));

const down = localCommand('down', 'Stop the local cluster, and remove its data unless it has a --data-dir', [
  '',
  '--port 19092',
]).action(async (choice) => (await import('./down.ts')).down(choice));

const status = localCommand(
  'status',
  "Show the local cluster's brokers and health; exits with 3 if it is not healthy",
  ['', '--wait --json'],
)
  .option(
    '--wait [seconds]',
    'first wait until it is up and healthy, for up to 60 seconds unless given',
    integer(0, 86_400),
  )
  .option('--json', 'print JSON')
  .action(async (flags) => (await import('./status.ts')).status(flags));

const logs = localCommand('logs', "Show the logs of the local cluster's brokers, merged by time", [
  '--follow',
  'controller --lines 20',
])
  .argument('[broker]', 'an id, or "controller" (default: all)', parseTarget)
  .option('--data-dir <directory>', 'read the logs in this data directory, whether or not its cluster runs')
  .option('-f, --follow', 'keep printing new lines')
  .option('-n, --lines <count>', 'how many of the last lines', integer(0, 1_000_000), 100)
  .option('--json', 'print the lines as the brokers wrote them')
  .action(async (target, flags) => (await import('./logs.ts')).logs(target, flags));

export const clusterCommands = [up, run, down, status, logs];
