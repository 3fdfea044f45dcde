import {
  commandConfigOption,
  defineCommand,
  nameOption,
  preferName,
  zookeeperOption,
} from '../common/define.ts';
import type { ZkAction } from './run.ts';

const subcommand = (name: ZkAction, description: string, examples: readonly string[]) =>
  defineCommand(
    name,
    description,
    examples.map((example) => `odradek zk ${name} ${example}`),
  )
    .option('--json', 'print JSON')
    .addOption(zookeeperOption)
    .addOption(nameOption)
    .hook('preAction', preferName)
    .addOption(commandConfigOption('properties with zookeeper.digest.username and zookeeper.digest.password'))
    .action(async function () {
      await (await import('./run.ts')).run(name, this.args[0] ?? '/', this.opts());
    });

const WITH_CREDENTIALS = ['--zookeeper zk1:2181/kafka --command-config server.properties'];

export const zk = defineCommand('zk', 'Read what the cluster keeps in ZooKeeper, or secure it', [
  'ls /brokers/ids',
  'get /controller',
])
  .addCommand(
    subcommand('ls', "List a znode's children", ['/brokers/ids', '-R /brokers --zookeeper localhost:2181'])
      .argument('[path]', 'the znode', '/')
      .option('-R, --recursive', 'print the path of every znode below'),
  )
  .addCommand(
    subcommand('get', "Print a znode's data", ['/controller', '-s /brokers/topics/orders/partitions/0/state'])
      .argument('<path>', 'the znode')
      .option('-s, --stat', 'print its version and owner too'),
  )
  .addCommand(
    subcommand(
      'secure',
      "Let only the digest user change a cluster's znodes, or read its secrets",
      WITH_CREDENTIALS,
    ),
  )
  .addCommand(subcommand('unsecure', "Open a cluster's znodes to anyone again", WITH_CREDENTIALS));
