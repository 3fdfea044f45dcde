import { createHash } from 'node:crypto';
import {
  type ClusterImage,
  isAssignmentUnreadable,
  type PartitionId,
  type TopicImage,
} from '@odradek/metadata';

/** A topic id and a partition in one string, so that assignments are plain sets. */
export type PartitionKey = `${string}:${number}`;
export type Assignment = ReadonlySet<PartitionKey>;
/** Partitions, each with the epoch at which the member got it. */
export type Holdings = ReadonlyMap<PartitionKey, number>;

/** An assignment as messages and records list it. */
export interface TopicPartitions {
  readonly topicId: string;
  readonly partitions: number[];
}

export function partitionKey(topicId: string, partition: number): PartitionKey {
  return `${topicId}:${partition}`;
}

export function partitionOfKey(key: PartitionKey): PartitionId {
  const colon = key.lastIndexOf(':');
  return { topicId: key.slice(0, colon), partition: Number(key.slice(colon + 1)) };
}

export function toAssignment(topics: readonly TopicPartitions[]): Assignment {
  return new Set(
    topics.flatMap(({ topicId, partitions }) => partitions.map((each) => partitionKey(topicId, each))),
  );
}

/** Each topic's partitions come in order. */
export function byTopic(keys: Iterable<PartitionKey>): TopicPartitions[] {
  const topics = new Map<string, number[]>();
  for (const key of keys) {
    const { topicId, partition } = partitionOfKey(key);
    const partitions = topics.get(topicId) ?? [];
    topics.set(topicId, partitions);
    partitions.push(partition);
  }
  return Array.from(topics, ([topicId, partitions]) => ({
    topicId,
    partitions: partitions.sort((a, b) => a - b),
  }));
}

type ListedHoldings = (TopicPartitions & { assignmentEpochs: number[] | null })[];

export function listHoldings(holdings: Holdings): ListedHoldings {
  return byTopic(holdings.keys()).map(({ topicId, partitions }) => ({
    topicId,
    partitions,
    assignmentEpochs: partitions.map((partition) => holdings.get(partitionKey(topicId, partition)) ?? 0),
  }));
}

export function restoreHoldings(topics: ListedHoldings, memberEpoch: number): Holdings {
  return new Map(
    topics.flatMap(({ topicId, partitions, assignmentEpochs }) =>
      partitions.map((partition, index) => [
        partitionKey(topicId, partition),
        assignmentEpochs?.[index] ?? Math.max(memberEpoch, 0),
      ]),
    ),
  );
}

/** For a static member that is to return: any epoch of its successor may commit for them. */
export function heldSinceEver(holdings: Holdings): Holdings {
  return new Map(Array.from(holdings.keys(), (key) => [key, 0]));
}

/** Leaves out the topics that have been deleted. */
export function byNamedTopic(
  keys: Iterable<PartitionKey>,
  image: ClusterImage,
): (TopicPartitions & { topicName: string })[] {
  return byTopic(keys).flatMap((each) => {
    const topic = image.topicById(each.topicId);
    return topic ? { ...each, topicName: topic.name } : [];
  });
}

export function haveSameKeys<Key>(
  left: ReadonlySet<Key> | ReadonlyMap<Key, unknown>,
  right: ReadonlySet<Key> | ReadonlyMap<Key, unknown>,
): boolean {
  return left === right || (left.size === right.size && [...left.keys()].every((key) => right.has(key)));
}

/** One whose znode is unreadable has a stand-in id, under which its partitions would get second owners. */
export function assignableTopics(names: Iterable<string>, image: ClusterImage): TopicImage[] {
  return [...names].flatMap((name) => image.topic(name) ?? []).filter((it) => !isAssignmentUnreadable(it));
}

/** Changes when one of the topics is created, deleted or given more partitions. Zero if none exists. */
export function metadataHash(topicNames: Iterable<string>, image: ClusterImage): number {
  return hashOf(
    assignableTopics(topicNames, image).map(({ id, partitions }) => `${id}:${partitions.length}`),
  );
}

/** The same in any order, and zero for none. */
export function hashOf(texts: readonly string[]): number {
  if (texts.length === 0) return 0;
  return createHash('sha256').update(texts.toSorted().join()).digest().readUIntBE(0, 6);
}

export function inOrder(topicNames: readonly string[]): string[] {
  return [...new Set(topicNames)].sort();
}

export function areSameNames(left: readonly string[], right: readonly string[]): boolean {
  return left === right || haveSameKeys(new Set(left), new Set(right));
}
