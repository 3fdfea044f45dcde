import {
  GroupMember,
  isTransient,
  type KafkaClient,
  offsetsAt,
  partitionName,
  type PartitionOffset,
  type TopicPartition,
} from '@odradek/client';
import { ListOffsetsTimestamp } from '@odradek/protocol';
import { findPartitions, partitionsOf, topicPattern, topicsOf } from '../common/cluster.ts';
import type { ConsumeOptions } from './command.ts';

export type SubscriptionOptions = ConsumeOptions & { readonly skipsCommits?: boolean };

/** Decides which partitions to read and from where, alone or as a member of a group. */
export class Subscription {
  readonly #client: KafkaClient;
  readonly #options: SubscriptionOptions;
  readonly #member: GroupMember | undefined;
  /** All the partitions of the topics, whoever reads them. */
  #partitions: TopicPartition[] = [];
  /** The names of those that were there at the start. A later one is read from its beginning. */
  #originals: Set<string> | undefined;
  #committed = '';

  constructor(client: KafkaClient, options: SubscriptionOptions) {
    this.#client = client;
    this.#options = options;
    this.#member = options.group === undefined ? undefined : new GroupMember(client, options.group);
  }

  /** Where to read from now on, given the positions that were reached. */
  async assign(reached: readonly PartitionOffset[]): Promise<PartitionOffset[]> {
    if (this.#originals) await this.#refreshPartitions();
    else this.#partitions = await this.#listPartitions();
    const originals = (this.#originals ??= new Set(this.#partitions.map(partitionName)));

    const topics = [...new Set(this.#partitions.map(({ topic }) => topic))];
    const mine = (await this.#member?.join(topics)) ?? this.#partitions;
    const known = new Map(
      ((await this.#member?.group.committedOffsets(mine)) ?? reached).map((it) => [partitionName(it), it]),
    );
    const fresh = mine.filter((partition) => !known.has(partitionName(partition)));
    const old = fresh.filter((partition) => originals.has(partitionName(partition)));
    const added = fresh.filter((partition) => !originals.has(partitionName(partition)));
    return [
      ...mine.flatMap((partition) => known.get(partitionName(partition)) ?? []),
      ...(await this.#startingOffsets(old)),
      ...(await offsetsAt(this.#client, added, ListOffsetsTimestamp.EARLIEST)),
    ];
  }

  /** False when the partitions must be assigned again. */
  async isCurrent(): Promise<boolean> {
    return ((await this.#member?.heartbeat()) ?? true) && !(await this.#refreshPartitions());
  }

  /** False when the group has moved on without this member. */
  async commit(offsets: readonly PartitionOffset[]): Promise<boolean> {
    if (this.#options.skipsCommits) return true;
    const snapshot = JSON.stringify(offsets);
    if (!this.#member || offsets.length === 0 || snapshot === this.#committed) return true;
    const isStored = await this.#member.commit(offsets);
    if (isStored) this.#committed = snapshot;
    return isStored;
  }

  async close(): Promise<void> {
    await this.#member?.close();
  }

  /** Whether they have changed. While the cluster is out of reach, they are taken to be the same. */
  async #refreshPartitions(): Promise<boolean> {
    const before = this.#partitions.map(partitionName).join();
    try {
      this.#partitions = await this.#listPartitions();
    } catch (error) {
      if (!isTransient(error)) throw error;
    }
    return this.#partitions.map(partitionName).join() !== before;
  }

  async #listPartitions(): Promise<TopicPartition[]> {
    const { topic: topics = [], include, partition } = this.#options;
    if (partition !== undefined)
      return findPartitions(
        this.#client,
        topics.map((topic) => ({ topic, partition })),
      );
    if (include === undefined) return partitionsOf(this.#client, topics);
    const pattern = topicPattern(include);
    return topicsOf(await this.#client.metadata())
      .filter(({ name, isInternal }) => !isInternal && pattern.test(name))
      .flatMap(({ partitions }) => partitions);
  }

  async #startingOffsets(partitions: readonly TopicPartition[]): Promise<PartitionOffset[]> {
    const { offset, fromBeginning } = this.#options;
    if (typeof offset === 'number')
      return partitions.map(({ topic, partition }) => ({ topic, partition, offset }));
    const isEarliest = fromBeginning ?? offset === 'earliest';
    return offsetsAt(
      this.#client,
      partitions,
      isEarliest ? ListOffsetsTimestamp.EARLIEST : ListOffsetsTimestamp.LATEST,
    );
  }
}
