import { Option, type Command } from 'commander';
import { integer } from '../admin/common/usage.ts';
import { collectOverride, collectText, collectTopic, parseTarget } from './arguments.ts';
import type { BrokerAction } from './broker-action.ts';
import type { LogsFlags } from './logs.ts';
import type { ClusterChoice } from './registry.ts';
import type { StatusFlags } from './status.ts';
import type { UpFlags } from './up.ts';

const MAX_PORT = 65_535;

const BROKER_ACTIONS: Record<BrokerAction, string> = {
  kill: 'End a broker of the local cluster at once, as kill -9 does',
  stop: 'Stop a broker of the local cluster, moving its leadership away first',
  start: 'Start a broker of the local cluster again, with the same id, ports and data',
  pause: 'Freeze a broker of the local cluster, leaving its connections open',
  resume: 'Let a paused broker of the local cluster go on',
};

const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  odradek ${line}`).join('\n')}`;

/** A command on a cluster that `up` started. */
function localCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .option('--port <port>', "which cluster, if several run: its first broker's port", integer(1, MAX_PORT));
}

function registerUp(program: Command): void {
  program
    .command('up')
    .description('Start a local cluster: ZooKeeper and one process for each broker')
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
    .option('--zookeeper <kind>', 'auto, docker, local, embedded or HOST:PORT', 'auto')
    .option(
      '--external-host <host>',
      'add a listener for containers, open on every interface, that advertises this host',
    )
    .option('--tls', 'clients and brokers connect with TLS, under generated certificates')
    .option(
      '--sasl-user <name[=password]>',
      'clients must log in; a password that is left out is generated (repeatable)',
      collectText,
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
    .addHelpText(
      'after',
      examples(
        'up',
        'up --detach --topic orders:6:3 --data-dir ./kafka-data',
        'up --tls --sasl-user alice',
        'up --brokers 5 --port 19092 --override failover.mode=session-timeout',
      ),
    )
    .action(async (flags: UpFlags) => (await import('./up.ts')).up(flags));
}

export function registerClusterCommands(program: Command): void {
  registerUp(program);

  localCommand(program, 'down', 'Stop the local cluster, and remove its data unless it has a --data-dir')
    .addHelpText('after', examples('down', 'down --port 19092'))
    .action(async (choice: ClusterChoice) => (await import('./down.ts')).down(choice));

  localCommand(
    program,
    'status',
    "Show the local cluster's brokers and health; exits with 3 if it is not healthy",
  )
    .option(
      '--wait [seconds]',
      'first wait until it is up and healthy, for up to 60 seconds unless given',
      integer(0, 86_400),
    )
    .option('--json', 'print JSON')
    .addHelpText('after', examples('status', 'status --wait --json'))
    .action(async (flags: StatusFlags) => (await import('./status.ts')).status(flags));

  localCommand(program, 'logs', "Show the logs of the local cluster's brokers, merged by time")
    .argument('[broker]', 'an id, or "controller" (default: all)', parseTarget)
    .option('-f, --follow', 'keep printing new lines')
    .option('-n, --lines <count>', 'how many of the last lines', integer(0, 1_000_000), 100)
    .option('--json', 'print the lines as the brokers wrote them')
    .addHelpText('after', examples('logs --follow', 'logs controller --lines 20'))
    .action(async (target: number | 'controller' | undefined, flags: LogsFlags) =>
      (await import('./logs.ts')).logs(target, flags),
    );

  for (const [action, description] of Object.entries(BROKER_ACTIONS) as [BrokerAction, string][]) {
    const isUndoing = action === 'start' || action === 'resume';
    const controller = isUndoing ? 'the one that was last taken down as "controller"' : 'the current one';
    localCommand(program, action, description)
      .argument('<broker>', `an id, or "controller" for ${controller}`, parseTarget)
      .addHelpText('after', examples(`${action} 2`, `${action} controller`))
      .action(async (target: number | 'controller', choice: ClusterChoice) =>
        (await import('./broker-action.ts')).actOnBroker(action, target, choice),
      );
  }
}
