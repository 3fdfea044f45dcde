// Confluent's utility belt: the two commands with which files wait for Kafka.
import { integer } from '../commands/admin/common/usage.ts';
import { withCluster } from './connect.ts';
import { bareScript } from './define.ts';

const seconds = integer(0, 2_000_000);

export const cub = bareScript('cub', 'Wait until a service is ready');

cub
  .command('kafka-ready')
  .description('Wait until the cluster has this many brokers')
  .argument('<brokers>', 'the least number', integer(0))
  .argument('<seconds>', 'how long to wait', seconds)
  .option('-b, --bootstrap_broker_list <host:port[,...]>', "default: the file's, or else localhost:9092")
  .option('-z, --zookeeper_connect <host:port[/chroot]>', 'find the brokers there')
  .option('-c, --config <file>', "a Kafka client's properties, for TLS and SASL")
  .option(
    '-s, --security-protocol <name>',
    "has no effect: the file's security.protocol chooses the listener",
  )
  .action((brokerCount, timeout, options) => {
    const {
      bootstrap_broker_list: bootstrapServer,
      zookeeper_connect: zookeeper,
      config: commandConfig,
    } = options;
    return withCluster(
      { bootstrapServer, zookeeper, commandConfig, brokerCount, waitMs: timeout * 1000 },
      () => Promise.resolve(),
    );
  });

cub
  .command('zk-ready')
  .description('Wait until ZooKeeper gives a session')
  .argument('<host:port>', 'its connect string')
  .argument('<seconds>', 'how long to wait', seconds)
  .action(async (connectString, timeout) => {
    const { waitForZooKeeper } = await import('./zookeeper.ts');
    await waitForZooKeeper(connectString, timeout * 1000, () => Promise.resolve());
  });
