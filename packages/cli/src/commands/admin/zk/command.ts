import { type Command, Option } from 'commander';
import { defineCommand, reportingUsageErrors } from '../common/define.ts';

export interface ZkOptions {
  readonly zookeeper?: string;
  readonly json?: true;
  readonly recursive?: true;
  readonly stat?: true;
}

export function defineZk(program: Command): void {
  const zk = program.command('zk').description('Read what the cluster keeps in ZooKeeper');
  zk.addHelpText('after', '\nExamples:\n  odradek zk ls /brokers/ids\n  odradek zk get /controller');

  const define = (name: 'ls' | 'get', description: string, examples: readonly string[]): Command => {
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
      .action((path: string, options: ZkOptions) =>
        reportingUsageErrors(command, async () => (await import('./run.ts')).run(name, path, options)),
      );
  };

  define('ls', "List a znode's children", ['/brokers/ids', '-R /brokers --zookeeper localhost:2181'])
    .argument('[path]', 'the znode', '/')
    .option('-R, --recursive', 'print the path of every znode below');
  define('get', "Print a znode's data", ['/controller', '-s /brokers/topics/orders/partitions/0/state'])
    .argument('<path>', 'the znode')
    .option('-s, --stat', 'print its version and owner too');
}
