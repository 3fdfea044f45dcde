// Reads the znodes with a parser of its own.
import { type ClusterImage, isConfigUnreadable, isStateUnreadable } from '@odradek/metadata';
import type { ZnodeDamage } from '../world/znode-damage.ts';

export interface StoredPartition {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly replicas: readonly number[];
  readonly leader: number;
  readonly leaderEpoch: number;
  readonly partitionEpoch: number;
  readonly isr: readonly number[];
  readonly addingReplicas: readonly number[];
  readonly removingReplicas: readonly number[];
  readonly eligibleLeaders: readonly number[];
  readonly lastKnownMembers: readonly number[];
  readonly offlineReplicas: readonly number[];
}

type ListsByPartition = Readonly<Record<string, number[]>>;

interface TopicZnode {
  readonly topic_id: string;
  readonly partitions: ListsByPartition;
  readonly adding_replicas: ListsByPartition;
  readonly removing_replicas: ListsByPartition;
  readonly deleted?: boolean;
}

interface StateZnode {
  readonly leader: number;
  readonly leader_epoch: number;
  readonly partition_epoch: number;
  readonly isr: number[];
  readonly elr?: number[];
  readonly last_known?: number[];
  readonly offline?: number[];
}

/** By the data of /metadata_version, which each of the controller's writes replaces. */
const partitionsByWrite = new WeakMap<object, readonly StoredPartition[]>();
const parsedData = new WeakMap<Buffer, unknown>();

function readJson(tree: ZnodeDamage, path: string): unknown {
  const data = tree.data(path);
  if (!data?.length) return undefined;
  if (!parsedData.has(data)) parsedData.set(data, JSON.parse(data.toString()));
  return parsedData.get(data);
}

export function storedController(tree: ZnodeDamage): number | undefined {
  return (readJson(tree, '/controller') as { brokerid: number } | undefined)?.brokerid;
}

export function storedPartitions(tree: ZnodeDamage): readonly StoredPartition[] {
  const write = tree.data('/metadata_version');
  if (!write?.length) return readPartitions(tree);
  const partitions = partitionsByWrite.get(write) ?? readPartitions(tree);
  partitionsByWrite.set(write, partitions);
  return partitions;
}

function readPartitions(tree: ZnodeDamage): StoredPartition[] {
  return tree.children('/brokers/topics').flatMap((topic) => {
    const znode = readJson(tree, `/brokers/topics/${topic}`) as TopicZnode;
    if (znode.deleted) return [];
    return Object.entries(znode.partitions).map(([partition, replicas]) => {
      const path = `/brokers/topics/${topic}/partitions/${partition}/state`;
      const state = readJson(tree, path) as StateZnode | undefined;
      return {
        topic,
        topicId: znode.topic_id,
        partition: Number(partition),
        replicas,
        leader: state?.leader ?? -1,
        leaderEpoch: state?.leader_epoch ?? -1,
        partitionEpoch: state?.partition_epoch ?? -1,
        isr: state?.isr ?? [],
        addingReplicas: znode.adding_replicas[partition] ?? [],
        removingReplicas: znode.removing_replicas[partition] ?? [],
        eligibleLeaders: state?.elr ?? [],
        lastKnownMembers: state?.last_known ?? [],
        offlineReplicas: state?.offline ?? [],
      };
    });
  });
}

export function storedBrokers(tree: ZnodeDamage): unknown {
  return (readJson(tree, '/odradek/live_brokers') as { brokers: unknown }).brokers;
}

/** Of each topic, or each broker, that has any. */
export function storedConfigs(
  tree: ZnodeDamage,
  kind: 'topics' | 'brokers',
): [name: string, config: object][] {
  return tree
    .children(`/config/${kind}`)
    .map((name) => [name, (readJson(tree, `/config/${kind}/${name}`) as { config: object }).config]);
}

const isSameList = (left: readonly number[], right: readonly number[]): boolean =>
  left.length === right.length && left.every((id, index) => id === right[index]);

export function isSamePartition(left: StoredPartition, right: StoredPartition): boolean {
  return (
    left.topicId === right.topicId &&
    left.partition === right.partition &&
    left.topic === right.topic &&
    left.leader === right.leader &&
    left.leaderEpoch === right.leaderEpoch &&
    left.partitionEpoch === right.partitionEpoch &&
    isSameList(left.replicas, right.replicas) &&
    isSameList(left.addingReplicas, right.addingReplicas) &&
    isSameList(left.removingReplicas, right.removingReplicas) &&
    isSameList(left.isr, right.isr) &&
    isSameList(left.eligibleLeaders, right.eligibleLeaders) &&
    isSameList(left.lastKnownMembers, right.lastKnownMembers) &&
    isSameList(left.offlineReplicas, right.offlineReplicas)
  );
}

export function describePartition(state: StoredPartition): string {
  const list = (label: string, ids: readonly number[]): string =>
    ids.length > 0 ? ` ${label} ${ids.join()}` : '';
  return (
    `${state.topic}-${state.partition} (${state.topicId}) leader ${state.leader}` +
    ` epochs ${state.leaderEpoch}/${state.partitionEpoch}` +
    list('replicas', state.replicas) +
    list('adding', state.addingReplicas) +
    list('removing', state.removingReplicas) +
    list('isr', state.isr) +
    list('eligible', state.eligibleLeaders) +
    list('last known', state.lastKnownMembers) +
    list('offline', state.offlineReplicas)
  );
}

/** The topics that are offline for damage. One that nobody has damaged has no such excuse. */
export function unreadableTopics(image: ClusterImage, damage: ZnodeDamage): string[] {
  return [...damage.topics].filter((name) => {
    const topic = image.topic(name);
    return topic && (isConfigUnreadable(topic.config) || topic.partitions.some(isStateUnreadable));
  });
}
