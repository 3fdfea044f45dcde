import { type Command, Option } from 'commander';
import { commandConfigOption, defineCommand, reportingUsageErrors } from '../common/define.ts';

export type ZkAction = 'ls' | 'get' | 'secure' | 'unsecure';

export interface ZkOptions {
  readonly commandConfig?: string;
  readonly zookeeper?: string;
  readonly json?: true;
  readonly recursive?: true;
  readonly stat?: true;
}

export function defineZk(program: Command): void {
  const zk = program.command('zk').description('Read what the cluster keeps in ZooKeeper, or secure it');
  zk.addHelpText('after', '\nExamples:\n  odradek zk ls /brokers/ids\n  odradek zk get /controller');

  const define = (name: ZkAction, description: string, examples: readonly string[]): Command => {
    const command = defineCommand(zk, {
      name,
      description,
      examples: examples.map((it) => `odradek zk ${name} ${it}`),
    });
    return command
      .addOption(
        new Option(
          '-z, --zookeeper <host:port[/chroot]>',
          'default: that of the cluster from "up", or else localhost:2181',
        ).env('ODRADEK_ZOOKEEPER'),
      )
      .addOption(
        commandConfigOption('properties with zookeeper.digest.username and zookeeper.digest.password'),
      )
      .action(() =>
        reportingUsageErrors(command, async () =>
          (await import('./run.ts')).run(name, command.args[0] ?? '/', command.opts()),
        ),
      );
  };

  define('ls', "List a znode's children", ['/brokers/ids', '-R /brokers --zookeeper localhost:2181'])
    .argument('[path]', 'the znode', '/')
    .option('-R, --recursive', 'print the path of every znode below');
  define('get', "Print a znode's data", ['/controller', '-s /brokers/topics/orders/partitions/0/state'])
    .argument('<path>', 'the znode')
    .option('-s, --stat', 'print its version and owner too');
  const example = ['--zookeeper zk1:2181/kafka --command-config server.properties'];
  define('secure', "Let only the digest user change a cluster's znodes, or read its secrets", example);
  define('unsecure', "Open a cluster's znodes to anyone again", example);
}
