import { type Broker, isThisMachine, logDirectoriesOf, runBrokerProcess } from '@odradek/broker';
import type { Config } from '@odradek/metadata';
import {
  type Address,
  createNodeThreadPlatform,
  formatAddress,
  type LogLevel,
  nodeDisk,
  UserError,
} from '@odradek/platform';
import { findStoredBrokerId } from '@odradek/storage';
import { serveControllerNode } from './controller-node.ts';
import { hostZooKeeper } from './hosted-zookeeper.ts';
import { connectStringOf, planNode } from './node-plan.ts';

export interface NodeOptions {
  /** In ZooKeeper mode, or with KRaft's keys. */
  readonly properties: Config;
  readonly logLevel: LogLevel;
}

/** Makes this process a broker, a KRaft controller or both. Resolves once it serves, with its broker if it has one. */
export async function runNode({ properties, logLevel }: NodeOptions): Promise<Broker | undefined> {
  const plan = await planNode(properties, isThisMachine);
  const logging = { level: logLevel, fields: {} };
  const platform = createNodeThreadPlatform(logging);
  const { logger } = platform;

  let zookeeper: string | undefined;
  if (plan.zookeeper) {
    // This refuses a volume with Apache Kafka's data, before anything is written to it.
    findStoredBrokerId(nodeDisk, logDirectoriesOf(properties));
    const address = await hostZooKeeper(platform, logging, plan.zookeeper);
    zookeeper = connectStringOf(address);
    logger.info(
      { zookeeper, bound: formatAddress(address) },
      `In place of KRaft, this node hosts a ZooKeeper in ${plan.zookeeper.directory}`,
    );
  }

  if (!plan.broker) {
    const http = await serveControllerNode(platform, properties, plan.idleListener);
    if (!zookeeper) logger.info('zookeeper.connect is set, so this controller has nothing to do');
    logger.info({ http: formatAddress(http) }, startedLine(properties['node.id']));
    return undefined;
  }

  const broker = await runBrokerProcess({
    properties: { ...plan.broker, ...(zookeeper !== undefined && { 'zookeeper.connect': zookeeper }) },
    ownsZooKeeper: (plan.zookeeper ?? plan.remoteController) !== undefined,
    logLevel,
    threadScripts: {
      control: new URL('control-thread.js', import.meta.url),
      fetcher: new URL('fetcher-thread.js', import.meta.url),
      inflater: new URL('inflater-thread.js', import.meta.url),
    },
  }).catch((error: unknown) => {
    throw explainIfControllerIsAway(error, plan.remoteController);
  });
  if (plan.isKraft) {
    // Tools that start Kafka wait for these very words.
    logger.info(`[BrokerLifecycleManager id=${broker.brokerId}] Transitioning from RECOVERY to RUNNING.`);
    logger.info(startedLine(String(broker.brokerId)));
  }
  return broker;
}

const startedLine = (nodeId = ''): string => `[KafkaRaftServer nodeId=${nodeId.trim()}] Kafka Server started`;

function explainIfControllerIsAway(error: unknown, controller: Address | undefined): unknown {
  if (!controller || !(error instanceof UserError) || !error.message.startsWith('Cannot reach ZooKeeper'))
    return error;
  return new UserError(
    `${error.message} The controller at ${formatAddress(controller)} hosts it. If that node is a broker too, it lets ` +
      'other hosts in only when its offsets.topic.replication.factor or default.replication.factor is above 1.',
  );
}
