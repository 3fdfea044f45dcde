import { type Config, type MetadataSnapshot, NO_CONTROLLER, type TopicImage } from '@odradek/metadata';
import type { Logger } from '@odradek/platform';
import {
  decodeConfig,
  decodeLeaderAndIsr,
  decodeLiveBrokers,
  decodeTopicAssignment,
  type Znode,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import { newPartition } from '../decisions/partition.ts';
import { loadAcls } from './acl-store.ts';
import { loadUsers } from './user-store.ts';

export async function readMetadataVersion(zookeeper: ZooKeeperClient): Promise<number> {
  const stat = await zookeeper.exists(ZnodePath.metadataVersion);
  return required(stat, ZnodePath.metadataVersion).version;
}

/** Reads the whole image. Only the controller may: nobody else writes meanwhile, so the reads agree. */
export async function loadImage(zookeeper: ZooKeeperClient, logger: Logger): Promise<MetadataSnapshot> {
  const [version, liveBrokers, entities = [], topicNames = [], acls, users] = await Promise.all([
    readMetadataVersion(zookeeper),
    zookeeper.getData(ZnodePath.liveBrokers),
    zookeeper.getChildren(ZnodePath.brokerConfigs),
    zookeeper.getChildren(ZnodePath.topics),
    loadAcls(zookeeper, logger),
    loadUsers(zookeeper, logger),
  ]);
  const readConfig = async (path: string): Promise<Config> =>
    configOf(await zookeeper.getData(path), path, logger);
  const brokerConfigs = await Promise.all(
    entities
      .sort()
      .map(async (entity) => [entity, await readConfig(ZnodePath.brokerConfig(entity))] as const),
  );
  const topics = await Promise.all(topicNames.sort().map((name) => loadTopic(zookeeper, name, logger)));
  return {
    kind: 'snapshot',
    version,
    controllerId: NO_CONTROLLER,
    controllerEpoch: 0,
    brokers: required(liveBrokers && decodeLiveBrokers(liveBrokers.data), ZnodePath.liveBrokers),
    brokerConfigs: Object.fromEntries(brokerConfigs),
    topics: topics.filter((topic) => topic !== undefined),
    acls,
    users,
  };
}

async function loadTopic(
  zookeeper: ZooKeeperClient,
  name: string,
  logger: Logger,
): Promise<TopicImage | undefined> {
  const [znode, configZnode] = await Promise.all([
    zookeeper.getData(ZnodePath.topic(name)),
    zookeeper.getData(ZnodePath.topicConfig(name)),
  ]);
  const assignment = znode && decodeTopicAssignment(znode.data);
  if (!assignment && znode?.stat.numChildren === 0) {
    logger.warn(`Ignoring ${ZnodePath.topic(name)}, which no controller wrote`);
    return undefined;
  }
  // To leave out a real topic would have every broker set its logs aside.
  const { id, partitions: assignments, isDeleted } = required(assignment, ZnodePath.topic(name));
  if (isDeleted) return undefined;
  const partitions = await Promise.all(
    assignments.map(async (replicas, partition) => {
      const path = ZnodePath.partitionState(name, partition);
      const state = await zookeeper.getData(path);
      if (!state) return newPartition(partition, replicas);
      return { partition, ...replicas, ...required(decodeLeaderAndIsr(state), path) };
    }),
  );
  return { name, id, config: configOf(configZnode, ZnodePath.topicConfig(name), logger), partitions };
}

function configOf(znode: Znode | undefined, path: string, logger: Logger): Config {
  const config = znode ? decodeConfig(znode.data) : {};
  if (!config) logger.warn(`Ignoring the malformed config in ${path}`);
  return config ?? {};
}

function required<T>(value: T | undefined, path: string): T {
  if (value === undefined) throw new Error(`The znode ${path} is missing or damaged`);
  return value;
}
