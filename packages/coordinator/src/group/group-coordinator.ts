import {
  type ControllerChannel,
  type ImageChanges,
  type MetadataCache,
  OFFSETS_TOPIC,
} from '@odradek/metadata';
import { type Platform, repeat, type Timer } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { ReplicaManager } from '@odradek/replication';
import { CoordinatorLocator } from '../runtime/coordinator-locator.ts';
import { CoordinatorRuntime } from '../runtime/coordinator-runtime.ts';
import { InternalTopic, type TopicCreator } from '../runtime/internal-topic.ts';
import { type GroupSummary, summarizeGroup } from './describe.ts';
import { type GroupCounts, registerGroupMetrics } from './group-metrics.ts';
import { GroupShard } from './group-shard.ts';
import type { Group } from './group.ts';
import type { GroupSettings } from './settings.ts';

export interface GroupCoordinatorOptions {
  readonly platform: Pick<Platform, 'clock' | 'random' | 'logger' | 'metrics'>;
  readonly brokerId: number;
  readonly settings: GroupSettings;
  readonly replicaManager: Pick<ReplicaManager, 'onLeadershipChange' | 'leaderPartition' | 'highWatermarks'>;
  readonly metadataCache: MetadataCache;
  readonly controller: ControllerChannel;
  readonly topicCreator: TopicCreator;
}

export interface GroupCoordinatorView {
  readonly partitions: readonly { partition: number; state: string }[];
  readonly groups: readonly GroupSummary[];
}

/** A broker's part in consumer groups: it coordinates those whose partition of __consumer_offsets it leads. */
export class GroupCoordinator {
  readonly #topic: InternalTopic;
  readonly #locator: CoordinatorLocator;
  readonly #runtime: CoordinatorRuntime<GroupShard>;
  readonly #expiryTimer: Timer;
  #isClosed = false;

  constructor(options: GroupCoordinatorOptions) {
    const { platform, settings, replicaManager } = options;
    const { clock, random, metrics } = platform;
    const logger = platform.logger.child({ component: 'group-coordinator' });
    const shared = { ...options, clock, random, logger, topic: OFFSETS_TOPIC };
    const counts: GroupCounts = { completedRebalances: 0, committedOffsets: 0 };
    const shardOptions = {
      ...shared,
      onRebalanceCompleted: () => (counts.completedRebalances += 1),
      onOffsetsCommitted: (count: number) => (counts.committedOffsets += count),
    };
    this.#topic = new InternalTopic({
      ...shared,
      partitionCount: settings.offsetsTopicPartitions,
      replicationFactor: settings.offsetsTopicReplicationFactor,
      segmentBytes: settings.offsetsTopicSegmentBytes,
    });
    this.#locator = new CoordinatorLocator(shared);
    this.#runtime = new CoordinatorRuntime({
      ...shared,
      commitTimeoutMs: settings.commitTimeoutMs,
      loadBufferBytes: settings.loadBufferBytes,
      createShard: (log) => new GroupShard(shardOptions, log),
    });
    replicaManager.onLeadershipChange(({ topic, partition, isLeader }) => {
      if (topic !== OFFSETS_TOPIC || this.#isClosed) return;
      if (isLeader) this.#runtime.elect(partition);
      else this.#runtime.resign(partition);
    });
    this.#expiryTimer = repeat(clock, settings.offsetsRetentionCheckIntervalMs, () => {
      for (const shard of this.#runtime.activeShards()) shard.expire();
    });
    registerGroupMetrics(metrics, { groups: () => this.#activeGroups(), counts, replicaManager });
  }

  /** The id of the broker that coordinates the group. Throws COORDINATOR_NOT_AVAILABLE if none does. */
  async findCoordinator(groupId: string): Promise<number> {
    await this.#topic.ensureExists();
    const partition = this.#locator.partitionOf(groupId);
    const leader = partition === undefined ? undefined : await this.#locator.leaderOf(partition);
    if (leader === undefined) throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    return leader;
  }

  /** Throws NOT_COORDINATOR, or COORDINATOR_LOAD_IN_PROGRESS once a short wait has not been enough. */
  async shardFor(groupId: string): Promise<GroupShard> {
    const partition = this.#locator.partitionOf(groupId);
    if (partition === undefined) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
    return this.#runtime.shard(partition);
  }

  async listGroups(): Promise<{ groupId: string; protocolType: string; groupState: string }[]> {
    const groups = (await this.#runtime.allShards()).flatMap((shard) => shard.groups());
    return groups.map(({ id, protocolType, state }) => ({ groupId: id, protocolType, groupState: state }));
  }

  /** To be called after the replica manager has acted on the same changes. */
  onMetadataChange(changes: ImageChanges): void {
    if (changes.deletedTopics.length > 0) {
      for (const shard of this.#runtime.activeShards()) shard.deleteOrphanedOffsets();
    }
    this.#locator.onMetadataChange();
    this.#topic.onMetadataChange();
  }

  describe(): GroupCoordinatorView {
    return { partitions: this.#runtime.describe(), groups: this.#activeGroups().map(summarizeGroup) };
  }

  close(): void {
    this.#isClosed = true;
    this.#expiryTimer.cancel();
    this.#topic.close();
    this.#runtime.close();
  }

  #activeGroups(): Group[] {
    return this.#runtime.activeShards().flatMap((shard) => shard.groups());
  }
}
