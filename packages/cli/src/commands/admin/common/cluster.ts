import { type ClusterMetadata, type KafkaClient, throwIfError, type TopicPartition } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { type Api, ErrorCode, type RequestInput, type ResponseOf } from '@odradek/protocol';
import { UsageError } from './usage.ts';

/** How long a broker may take over an administrative request. */
export const ADMIN_TIMEOUT_MS = 30_000;

export interface PartitionState extends TopicPartition {
  /** Null while it has none. */
  readonly leader: number | null;
  readonly leaderEpoch: number;
  readonly replicas: readonly number[];
  readonly isr: readonly number[];
  readonly offlineReplicas: readonly number[];
}

export interface Topic {
  readonly name: string;
  readonly topicId: string;
  readonly isInternal: boolean;
  readonly partitions: readonly PartitionState[];
}

export const PARTITION_COLUMNS = {
  PARTITION: (state: PartitionState): number => state.partition,
  LEADER: (state: PartitionState): number | string => state.leader ?? 'none',
  EPOCH: (state: PartitionState): number => state.leaderEpoch,
  REPLICAS: (state: PartitionState): readonly number[] => state.replicas,
  ISR: (state: PartitionState): readonly number[] => state.isr,
  OFFLINE: (state: PartitionState): readonly number[] => state.offlineReplicas,
};

export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

export function comparePartitions(a: TopicPartition, b: TopicPartition): number {
  return compareText(a.topic, b.topic) || a.partition - b.partition;
}

/** Sorted. Throws if the answer has an error for any topic. */
export function topicsOf({ topics }: ClusterMetadata): Topic[] {
  return topics
    .map((topic) => {
      const name = topic.name ?? '';
      if (topic.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) throw noSuchTopic(name);
      throwIfError(topic, `Topic ${name}`);
      const partitions = topic.partitions.map((state) => ({
        topic: name,
        partition: state.partitionIndex,
        leader: state.leaderId < 0 ? null : state.leaderId,
        leaderEpoch: state.leaderEpoch,
        replicas: state.replicaNodes,
        isr: state.isrNodes,
        offlineReplicas: state.offlineReplicas,
      }));
      return {
        name,
        topicId: topic.topicId,
        isInternal: topic.isInternal,
        partitions: partitions.sort(comparePartitions),
      };
    })
    .sort((a, b) => compareText(a.name, b.name));
}

export function noSuchTopic(name: string): UserError {
  return new UserError(`Topic ${name} does not exist`);
}

export async function partitionsOf(
  client: KafkaClient,
  topics: readonly string[],
): Promise<PartitionState[]> {
  return topicsOf(await client.metadata([...new Set(topics)])).flatMap(({ partitions }) => partitions);
}

/** The states of the `wanted` partitions, in their order. Throws if one does not exist. */
export async function findPartitions<Wanted extends TopicPartition>(
  client: KafkaClient,
  wanted: readonly Wanted[],
): Promise<(Wanted & { state: PartitionState })[]> {
  const topics = topicsOf(await client.metadata([...new Set(wanted.map(({ topic }) => topic))]));
  const byName = new Map(topics.map(({ name, partitions }) => [name, partitions]));
  return wanted.map((item) => {
    const partitions = byName.get(item.topic) ?? [];
    const state = partitions[item.partition];
    if (state) return { ...item, state };
    throw new UserError(
      `Topic ${item.topic} has no partition ${item.partition}: its last is ${partitions.length - 1}`,
    );
  });
}

/** A regular expression that must match a whole topic name. As in Kafka's tools, a comma also means "or". */
export function topicPattern(pattern: string): RegExp {
  try {
    return new RegExp(`^(?:${pattern.replaceAll(/\s*,\s*(?![^{]*\})/g, '|')})$`);
  } catch {
    throw new UsageError(`"${pattern}" is neither a topic's name nor a regular expression`);
  }
}

/** Sorted. Throws if one of `wanted` is not running. */
export async function liveBrokerIds(client: KafkaClient, wanted?: readonly number[]): Promise<number[]> {
  const live = (await client.metadata([])).brokers.map(({ nodeId }) => nodeId).sort((a, b) => a - b);
  const missing = wanted?.find((id) => !live.includes(id));
  if (missing !== undefined)
    throw new UserError(`Broker ${missing} is not running. These are: ${live.join(', ')}`);
  return live.filter((id) => wanted?.includes(id) ?? true);
}

/** Any Odradek broker would forward the request, but one of Kafka with ZooKeeper would not. */
export async function sendToController<A extends Api>(
  client: KafkaClient,
  api: A,
  body: RequestInput<A>,
): Promise<ResponseOf<A>> {
  // With no broker in reach, this fails at once instead of retrying.
  let { controllerId } = await client.metadata([]);
  const connection = await client.retry(async (isRetry) => {
    if (isRetry) ({ controllerId } = await client.metadata([]));
    if (controllerId < 0)
      throwIfError({ errorCode: ErrorCode.NOT_CONTROLLER }, 'The cluster has no controller');
    return client.connectionTo(controllerId);
  });
  return connection.send(api, body);
}
