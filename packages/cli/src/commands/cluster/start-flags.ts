import { Option } from '@commander-js/extra-typings';
import { defineCommand } from '../admin/common/define.ts';
import { integer, repeated } from '../admin/common/usage.ts';
import { collectOverride, collectTopic, MAX_PORT, parseClusterName, parseRacks } from './arguments.ts';

interface Defaults {
  readonly port: string;
  readonly zookeeper: string;
}

/** No flag has a default of commander's, which could not be told from a flag that overrules --config. */
const startCommand = (defaults: Defaults, ...definition: Parameters<typeof defineCommand>) =>
  defineCommand(...definition)
    .option('--config <file>', 'the options of startCluster, as YAML or JSON; other flags win over it')
    .option('--name <name>', 'by which other commands can choose this cluster', parseClusterName)
    .option('--brokers <count>', 'how many brokers (default: 3, or those of --data-dir)', integer(1, 100))
    .option(
      '--racks <names>',
      'deal the brokers out to these racks, such as a,b,c, and let consumers read from their own',
      parseRacks,
    )
    .option(
      '--port <port>',
      `broker 1's port, from which the others count up; 0 takes free ones (default: ${defaults.port})`,
      integer(0, MAX_PORT),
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
      `auto, docker, local, embedded or HOST:PORT (default: ${defaults.zookeeper})`,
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
    .option('--oauth-jwks-url <url>', 'clients may log in with tokens that these keys have signed')
    .option('--oauth-issuer <issuer>', "what those tokens' iss must be")
    .option('--oauth-audience <audience>', "what those tokens' aud must hold")
    .addOption(
      new Option('--oauth-unsigned', 'clients may log in as any user, with unsigned tokens').conflicts([
        'oauthJwksUrl',
        'oauthIssuer',
        'oauthAudience',
      ]),
    )
    .addOption(
      new Option('--log-level <level>', "of the brokers' logs (default: info)").choices([
        'debug',
        'info',
        'warn',
        'error',
      ]),
    );

export type StartFlags = ReturnType<ReturnType<typeof startCommand>['opts']>;

export const up = startCommand(
  { port: '9092, or 0 with --name', zookeeper: 'auto' },
  'up',
  'Start a local cluster: ZooKeeper and one process for each broker',
  [
    '',
    '--detach --topic orders:6:3 --data-dir ./kafka-data',
    '--config odradek.yaml --name shop',
    '--tls --sasl-user alice',
    '--brokers 5 --port 19092 --override failover.mode=session-timeout',
  ],
)
  .option('--no-dashboard', 'do not serve the dashboard')
  .option('-d, --detach', 'return once the cluster is usable, and leave it running')
  .option(
    '--exit-with-parent [pid]',
    'stop when the process that ran this command ends, or this one',
    integer(1),
  )
  .option('--json', 'describe the cluster as JSON');

export type UpFlags = ReturnType<typeof up.opts>;

export const run = startCommand(
  { port: '0', zookeeper: 'embedded' },
  'run',
  'Run a command beside a cluster of its own, and exit with its exit code',
  ['--topic orders:3 -- pytest', '--config odradek.yaml -- go test ./...', '--report failure -- npm test'],
)
  .option('--dashboard', 'serve the dashboard, and print its link')
  .option(
    '--report [directory]',
    "if the command fails, print the latest requests and the brokers' logs, and keep all of them here",
  )
  .argument('<program>', 'finds the cluster in KAFKA_BOOTSTRAP_SERVERS and ODRADEK_ADDRESS')
  .argument('[arguments...]', 'passed on as they are, with no shell')
  .usage('[options] -- <program> [arguments...]')
  .passThroughOptions();

export type RunFlags = ReturnType<typeof run.opts>;

/** Its own flags are in ../check/flags.ts. */
export const check = startCommand(
  { port: '0', zookeeper: 'embedded' },
  'check',
  'Strike an application with faults, and tell whether it loses or repeats records; exits with 1 if so, and 3 if it cannot tell',
  [
    '--input orders --output invoices --match key --expect exactly-once -- node service.js',
    '--input orders --output invoices --records orders.jsonl --input-id json:id --match json:orderId -- python3 app.py',
    '--output clicks --expect exactly-once -- java -jar producer.jar',
  ],
);
