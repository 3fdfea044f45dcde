import assert from 'node:assert/strict';
import {
  isLogLost,
  type PartitionChange,
  type PartitionId,
  partitionKey,
  type ReplicaReport,
  type TopicImage,
} from '@odradek/metadata';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { Log, LogConfig, LogManager } from '@odradek/storage';
import { NO_BROKER_EPOCH, type ReplicationContext } from './context.ts';
import { NO_EPOCH } from './partition/divergence.ts';
import { HostedTopic } from './partition/hosted-topic.ts';
import { type IsrManager, Partition } from './partition/partition.ts';

type Absence = 'offline' | 'missing';

class TopicReplicas extends HostedTopic {
  readonly partitions = new Map<number, Partition>();
}

export interface HostedReplicasOptions {
  readonly logManager: LogManager;
  readonly logConfigFor: (topic: TopicImage) => LogConfig;
}

/** The replicas assigned to this broker: a Partition for each that has a log, and the reason for each that has none. */
export class HostedReplicas {
  readonly #context: ReplicationContext;
  readonly #isrManager: IsrManager;
  readonly #options: HostedReplicasOptions;
  readonly #topicsById = new Map<string, TopicReplicas>();
  readonly #absent = new Map<string, { readonly id: PartitionId; readonly absence: Absence }>();
  readonly #damaged = new Set<Partition>();

  constructor(context: ReplicationContext, isrManager: IsrManager, options: HostedReplicasOptions) {
    this.#context = context;
    this.#isrManager = isrManager;
    this.#options = options;
  }

  topics(): TopicReplicas[] {
    return [...this.#topicsById.values()];
  }

  partitions(): Partition[] {
    return this.topics().flatMap((topic) => [...topic.partitions.values()]);
  }

  partitionsOf(topicId: string): Partition[] {
    return [...(this.#topicsById.get(topicId)?.partitions.values() ?? [])];
  }

  get({ topicId, partition }: PartitionId): Partition | undefined {
    return this.#topicsById.get(topicId)?.partitions.get(partition);
  }

  find(topic: string, partition: number): Partition | undefined {
    const image = this.#context.metadataCache.topic(topic);
    return image && this.#topicsById.get(image.id)?.partitions.get(partition);
  }

  /** Throws the KafkaError that a client should get. An epoch of -1 skips the check of KIP-320. */
  require(topic: string, index: number, currentLeaderEpoch: number): Partition {
    const partition = this.find(topic, index);
    if (!partition) throw this.whyNotHosted(topic, index);
    if (currentLeaderEpoch !== NO_EPOCH && currentLeaderEpoch !== partition.leaderEpoch) {
      throw new KafkaError(
        currentLeaderEpoch < partition.leaderEpoch
          ? ErrorCode.FENCED_LEADER_EPOCH
          : ErrorCode.UNKNOWN_LEADER_EPOCH,
        `The leader epoch of ${partition.name} is ${partition.leaderEpoch}, not ${currentLeaderEpoch}`,
      );
    }
    return partition;
  }

  whyNotHosted(topic: string, partition: number): KafkaError {
    const image = this.#context.metadataCache.topic(topic);
    // A fenced broker's cache is stale, and cannot tell that a topic does not exist.
    if (!image?.partitions[partition] && this.#context.brokerEpoch !== NO_BROKER_EPOCH) {
      return new KafkaError(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, `There is no ${topic}-${partition}`);
    }
    return image && this.#absent.get(partitionKey({ topicId: image.id, partition }))?.absence === 'offline'
      ? new KafkaError(ErrorCode.KAFKA_STORAGE_ERROR, `The log directory of ${topic}-${partition} is offline`)
      : new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER, `This broker does not host ${topic}-${partition}`);
  }

  /** Finds or creates the replica's log. Undefined if it is offline or lost. See `isLogLost` for `knownVersion`. */
  open(change: PartitionChange, knownVersion: number): Partition | undefined {
    const { topic, state } = change;
    const id = { topicId: topic.id, partition: state.partition };
    const log = this.#openLog(change, knownVersion);
    if (typeof log === 'string') {
      this.#absent.set(partitionKey(id), { id, absence: log });
      return undefined;
    }
    if (this.#absent.size > 0) this.#absent.delete(partitionKey(id));
    const hostedTopic = this.#topicFor(topic);
    const partition = new Partition(this.#context, this.#isrManager, hostedTopic, log, state);
    assert(!hostedTopic.partitions.has(state.partition), 'A replica is opened once');
    hostedTopic.partitions.set(state.partition, partition);
    this.noteDamageChange(partition);
    return partition;
  }

  noteDamageChange(partition: Partition): void {
    if (partition.log.damagedRanges.length > 0) this.#damaged.add(partition);
    else this.#damaged.delete(partition);
  }

  damaged(): Partition[] {
    for (const partition of this.#damaged)
      if (this.get(partition) !== partition) this.#damaged.delete(partition);
    return [...this.#damaged];
  }

  markOffline({ topicId, partition }: Partition): void {
    const id = { topicId, partition };
    this.#topicsById.get(topicId)?.partitions.delete(partition);
    this.#absent.set(partitionKey(id), { id, absence: 'offline' });
  }

  forget(id: PartitionId): void {
    this.#topicsById.get(id.topicId)?.partitions.delete(id.partition);
    if (this.#absent.size > 0) this.#absent.delete(partitionKey(id));
  }

  forgetTopic(topicId: string): void {
    this.#topicsById.delete(topicId);
    for (const [key, { id }] of this.#absent) if (id.topicId === topicId) this.#absent.delete(key);
  }

  configure(topics: Iterable<TopicImage>): void {
    for (const topic of topics) {
      this.#topicsById.get(topic.id)?.configure(topic, this.#options.logConfigFor(topic));
      for (const partition of this.partitionsOf(topic.id)) partition.configure();
    }
  }

  report(): ReplicaReport {
    const report: Record<Absence, PartitionId[]> = { offline: [], missing: [] };
    for (const { id, absence } of this.#absent.values()) report[absence].push(id);
    const damaged = this.damaged().map(({ topicId, partition, log }) => ({
      topicId,
      partition,
      offsetCount: log.damagedRanges.reduce((sum, range) => sum + range.endOffset - range.startOffset, 0),
    }));
    return { ...report, damaged };
  }

  #topicFor(image: TopicImage): TopicReplicas {
    const topic =
      this.#topicsById.get(image.id) ?? new TopicReplicas(image, this.#options.logConfigFor(image));
    this.#topicsById.set(image.id, topic);
    return topic;
  }

  #openLog({ topic, state }: PartitionChange, knownVersion: number): Log | Absence {
    const { logManager } = this.#options;
    const { brokerId } = this.#context;
    const { partition } = state;
    if (logManager.isOffline(topic.id, partition)) return 'offline';
    const log = logManager.getLog(topic.id, partition);
    if (log) return log;
    // The log may be in a directory that could not be read, and must not come to exist twice.
    const isNew = state.originVersion > knownVersion || state.addingReplicas.includes(brokerId);
    if (logManager.hasOfflineDirectory && !isNew) return 'offline';
    if (isLogLost(state, brokerId, knownVersion)) return 'missing';
    try {
      const identity = { topic: topic.name, topicId: topic.id, partition };
      return logManager.createLog(identity, this.#topicFor(topic).logConfig);
    } catch (error) {
      if (error instanceof KafkaError) return 'offline';
      throw error;
    }
  }
}
