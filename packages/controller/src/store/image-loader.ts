import {
  type Config,
  type MetadataSnapshot,
  NO_CONTROLLER,
  NO_VERSION,
  UNREADABLE_BROKER_CONFIG,
} from '@odradek/metadata';
import {
  decodeConfig,
  decodeLiveBrokers,
  decodeUntracked,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import type { Complaints } from './complaints.ts';
import { loadAcls } from './acl-store.ts';
import { loadTopic, withoutSharedIds } from './topic-loader.ts';
import { loadEntities } from './entity-store.ts';
import { withUntracked } from './untracked-partitions.ts';

/**
 * Reads the whole image. Only the controller may: nobody else writes meanwhile, so the reads agree.
 * No damaged znode stops it: something harmless stands in for each.
 */
export async function loadImage(zookeeper: ZooKeeperClient, logger: Complaints): Promise<MetadataSnapshot> {
  const [lastWrite, liveBrokers, brokerEntities = [], assigned = [], configured = [], acls, entities] =
    await Promise.all([
      zookeeper.getData(ZnodePath.metadataVersion),
      zookeeper.getData(ZnodePath.liveBrokers),
      zookeeper.getChildren(ZnodePath.brokerConfigs),
      zookeeper.getChildren(ZnodePath.topics),
      zookeeper.getChildren(ZnodePath.topicConfigs),
      loadAcls(zookeeper, logger),
      loadEntities(zookeeper, logger),
    ]);
  const brokerConfigs = await Promise.all(
    brokerEntities
      .sort()
      .map(async (entity) => [entity, await loadBrokerConfig(zookeeper, entity, logger)] as const),
  );
  const topicNames = [...new Set([...assigned, ...configured])].sort();
  const topics = await Promise.all(topicNames.map((name) => loadTopic(zookeeper, name, logger)));
  const untracked = new Set(lastWrite ? decodeUntracked(lastWrite.data) : []);
  const brokers = liveBrokers && decodeLiveBrokers(liveBrokers.data);
  if (!brokers) logger.warn(`${ZnodePath.liveBrokers} is missing or unreadable: every broker joins anew`);
  return {
    kind: 'snapshot',
    version: lastWrite?.stat.version ?? NO_VERSION,
    controllerId: NO_CONTROLLER,
    controllerEpoch: 0,
    brokers: brokers ?? [],
    brokerConfigs: Object.fromEntries(brokerConfigs),
    topics: withoutSharedIds(
      topics.filter((topic) => topic !== undefined).map((topic) => withUntracked(topic, untracked)),
      logger,
    ),
    acls,
    entities,
  };
}

async function loadBrokerConfig(
  zookeeper: ZooKeeperClient,
  entity: string,
  logger: Complaints,
): Promise<Config> {
  const path = ZnodePath.brokerConfig(entity);
  const znode = await zookeeper.getData(path);
  const config = znode ? decodeConfig(znode.data) : {};
  if (config) return config;
  logger.error(
    `The znode ${path} is unreadable. Until this config is set again its overrides are lost, ` +
      'and only topics with a retention of their own delete records.',
  );
  return UNREADABLE_BROKER_CONFIG;
}
