import { integer } from '../admin/common/usage.ts';
import { parseTarget } from './arguments.ts';
import type { BrokerAction } from './broker-action.ts';
import { localCommand } from './local-command.ts';
import { run, up } from './start-flags.ts';

const BROKER_ACTIONS: Record<BrokerAction, string> = {
  kill: 'End a broker of the local cluster at once, as kill -9 does',
  stop: 'Stop a broker of the local cluster, moving its leadership away first',
  start: 'Start a broker of the local cluster again, with the same id, ports and data',
  pause: 'Freeze a broker of the local cluster, leaving its connections open',
  resume: 'Let a paused broker of the local cluster go on',
};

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

const brokerActions = (Object.keys(BROKER_ACTIONS) as BrokerAction[]).map((action) => {
  const isUndoing = action === 'start' || action === 'resume';
  const controller = isUndoing ? 'the one that was last taken down as "controller"' : 'the current one';
  return localCommand(action, BROKER_ACTIONS[action], ['2', 'controller'])
    .argument('<broker>', `an id, or "controller" for ${controller}`, parseTarget)
    .action(async (target, choice) =>
      (await import('./broker-action.ts')).actOnBroker(action, target, choice),
    );
});

export const clusterCommands = [up, run, down, status, logs, ...brokerActions];
