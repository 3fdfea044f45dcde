import { createHash } from 'node:crypto';
import {
  type PartitionState,
  type TopicImage,
  topicNameProblem,
  UNREADABLE_PARTITION,
  UNREADABLE_TOPIC_CONFIG,
} from '@odradek/metadata';
import {
  decodeConfig,
  decodeLeaderAndIsr,
  decodeStateCount,
  decodeTopicAssignment,
  type ReplicaAssignment,
  type Znode,
  ZnodePath,
  type ZooKeeperClient,
} from '@odradek/zookeeper';
import type { Complaints } from './complaints.ts';
import { newPartition, settledOn } from '../decisions/partition.ts';

/** Undefined if there is no such topic. What cannot be read is offline, and the log names its znode. */
export async function loadTopic(
  zookeeper: ZooKeeperClient,
  name: string,
  logger: Complaints,
): Promise<TopicImage | undefined> {
  const [znode, folder, configZnode] = await Promise.all([
    zookeeper.getData(ZnodePath.topic(name)),
    zookeeper.getData(ZnodePath.partitions(name)),
    zookeeper.getData(ZnodePath.topicConfig(name)),
  ]);
  const report = (path: string, subject: string): void =>
    logger.error(
      `The znode ${path} is missing or unreadable, so ${subject} is offline. ` +
        'Brokers keep its logs. Write the znode again, or delete the topic.',
    );
  const assignment = znode && decodeTopicAssignment(znode.data);
  if (assignment?.isDeleted) return undefined;
  if (topicNameProblem(name) || !(assignment ?? folder ?? configZnode)) {
    logger.warn(`Ignoring ${ZnodePath.topic(name)}, which no controller wrote`);
    return undefined;
  }
  if (!assignment) {
    // To leave the topic out would have every broker set its logs aside.
    report(ZnodePath.topic(name), `topic ${name}`);
    return unreadableTopic(name, folder?.stat.numChildren ?? 0);
  }

  const config = configZnode && decodeConfig(configZnode.data);
  if (!config) report(ZnodePath.topicConfig(name), `topic ${name}`);
  const states = await Promise.all(
    assignment.partitions.map((_replicas, index) => zookeeper.getData(ZnodePath.partitionState(name, index))),
  );
  const stateCount = (folder && decodeStateCount(folder.data)) ?? Infinity;
  const isAnyDeleted = states.filter(Boolean).length < stateCount;
  const partitions = await Promise.all(
    assignment.partitions.map(async (replicas, partition) => {
      const stateZnode = states[partition];
      const state = stateZnode && decodePartition(partition, replicas, stateZnode);
      if (state) return state;
      // Taken for a new one, a partition would begin again at epoch 0, under whichever replica is up.
      const isNew =
        !stateZnode && !isAnyDeleted && !(await zookeeper.exists(ZnodePath.partition(name, partition)));
      if (isNew) return newPartition(partition, replicas);
      report(ZnodePath.partitionState(name, partition), `partition ${name}-${partition}`);
      return unreadablePartition(partition, replicas);
    }),
  );
  return { name, id: assignment.id, config: config ?? UNREADABLE_TOPIC_CONFIG, partitions };
}

export async function listPartitionZnodes(zookeeper: ZooKeeperClient, name: string): Promise<number[]> {
  return ((await zookeeper.getChildren(ZnodePath.partitions(name))) ?? []).map(Number);
}

/** One topic's znode has been copied over another's, and nothing tells which. */
export function withoutSharedIds(topics: readonly TopicImage[], logger: Complaints): TopicImage[] {
  const counts = new Map<string, number>();
  for (const { id } of topics) counts.set(id, (counts.get(id) ?? 0) + 1);
  return topics.map((topic) => {
    const { id, name, partitions } = topic;
    if (counts.get(id) === 1) return topic;
    logger.error(
      `The znode ${ZnodePath.topic(name)} shares its topic id with another, so topic ${name} is offline.`,
    );
    return unreadableTopic(name, partitions.length);
  });
}

export function decodePartition(
  partition: number,
  { replicas, addingReplicas, removingReplicas }: ReplicaAssignment,
  znode: Znode,
): PartitionState | undefined {
  const state = decodeLeaderAndIsr(znode);
  if (!state?.isr.every((id) => replicas.includes(id))) return undefined;
  return { partition, replicas, addingReplicas, removingReplicas, ...state };
}

/** Every replica is counted on, so that a broker which has lost the log does not start an empty one. */
export function unreadablePartition(
  partition: number,
  { replicas, addingReplicas, removingReplicas }: ReplicaAssignment,
): PartitionState {
  const state = newPartition(partition, { replicas, addingReplicas, removingReplicas });
  return { ...state, partitionEpoch: UNREADABLE_PARTITION, lastKnownMembers: replicas };
}

/** Its id is made up, and the same under every controller. */
function unreadableTopic(name: string, partitionCount: number): TopicImage {
  const id = createHash('sha256').update(name).digest().toString('base64url', 0, 16);
  const partitions = Array.from({ length: Math.max(partitionCount, 1) }, (_, partition) =>
    unreadablePartition(partition, settledOn([])),
  );
  return { name, id, config: UNREADABLE_TOPIC_CONFIG, partitions };
}
