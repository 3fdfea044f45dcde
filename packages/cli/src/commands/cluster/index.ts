import type { ClusterOptions } from '@odradek/cluster';
import { Option } from '@commander-js/extra-typings';
import { defineCommand } from '../admin/common/define.ts';
import { integer, repeated } from '../admin/common/usage.ts';
import { collectOverride, collectTopic, parseTarget } from './arguments.ts';
import type { BrokerAction } from './broker-action.ts';

const MAX_PORT = 65_535;

const BROKER_ACTIONS: Record<BrokerAction, string> = {
  kill: 'End a broker of the local cluster at once, as kill -9 does',
  stop: 'Stop a broker of the local cluster, moving its leadership away first',
  start: 'Start a broker of the local cluster again, with the same id, ports and data',
  pause: 'Freeze a broker of the local cluster, leaving its connections open',
  resume: 'Let a paused broker of the local cluster go on',
};

/** A command on a cluster that `up` started. */
const localCommand = (name: string, description: string, examples: readonly string[]) =>
  defineCommand(name, description, examples).option(
    '--port <port>',
    "which cluster, if several run: its first broker's port",
    integer(1, MAX_PORT),
  );

const up = defineCommand('up', 'Start a local cluster: ZooKeeper and one process for each broker', [
  '',
  '--detach --topic orders:6:3 --data-dir ./kafka-data',
  '--tls --sasl-user alice',
  '--brokers 5 --port 19092 --override failover.mode=session-timeout',
])
  .option('--brokers <count>', 'how many brokers (default: 3, or those of --data-dir)', integer(1, 100))
  .option(
    '--port <port>',
    "broker 1's port, from which the others count up; 0 takes free ones",
    integer(0, MAX_PORT),
    9092,
  )
  .option('--data-dir <directory>', 'keep the data here (default: a temporary directory)')
  .option(
    '--topic <name:partitions:replicas>',
    'create a topic; the counts are optional (repeatable)',
    collectTopic,
  )
  .option('--override <key=value>', 'set a property on every broker (repeatable)', collectOverride)
  .option(
    '--zookeeper <kind>',
    'auto, docker, local, embedded or HOST:PORT',
    (kind) => kind as NonNullable<ClusterOptions['zookeeper']>,
    'auto',
  )
  .option(
    '--external-host <host>',
    'add a listener for containers, open on every interface, that advertises this host',
  )
  .option('--tls', 'clients and brokers connect with TLS, under generated certificates')
  .option(
    '--sasl-user <name[=password]>',
    'clients must log in; a password that is left out is generated (repeatable)',
    // Checked later, since commander would quote the password in an error.
    repeated,
  )
  .option('--sasl-users-file <file>', 'the same, from name=password lines; - is standard input')
  .addOption(
    new Option('--log-level <level>', "of the brokers' logs")
      .choices(['debug', 'info', 'warn', 'error'])
      .default('info'),
  )
  .option('--no-dashboard', 'do not serve the dashboard')
  .option('-d, --detach', 'return once the cluster is usable, and leave it running')
  .option('--json', 'describe the cluster as JSON')
  .action(async (flags) => (await import('./up.ts')).up(flags));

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

export const clusterCommands = [up, down, status, logs, ...brokerActions];
