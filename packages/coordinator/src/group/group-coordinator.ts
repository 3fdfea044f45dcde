import {
  type ControllerChannel,
  type ImageChanges,
  type MetadataCache,
  OFFSETS_TOPIC,
} from '@odradek/metadata';
import { type Platform, repeat, type Timer } from '@odradek/platform';
import type { TransactionMarker } from '@odradek/protocol';
import { Coordinator, type CoordinatorReplicas } from '../runtime/coordinator.ts';
import type { TopicCreator } from '../runtime/internal-topic.ts';
import { RegexResolver } from './consumer/regex-resolver.ts';
import { type GroupCounts, registerGroupMetrics } from './group-metrics.ts';
import { GroupShard, type ShardOptions } from './group-shard.ts';
import type { Group } from './group.ts';
import type { GroupSettings } from './settings.ts';

export interface GroupCoordinatorOptions {
  readonly platform: Pick<Platform, 'clock' | 'random' | 'logger' | 'metrics'>;
  readonly brokerId: number;
  readonly settings: GroupSettings;
  readonly replicaManager: CoordinatorReplicas;
  readonly metadataCache: MetadataCache;
  readonly controller: ControllerChannel;
  readonly topicCreator: TopicCreator;
  readonly persister: ShardOptions['persister'];
}

export interface GroupCoordinatorView {
  readonly partitions: readonly { partition: number; state: string }[];
  readonly groups: readonly ReturnType<typeof summarizeGroup>[];
}

/** A broker's part in consumer groups: it coordinates those whose partition of __consumer_offsets it leads. */
export class GroupCoordinator extends Coordinator<GroupShard> {
  readonly settings: GroupSettings;
  readonly #regexes: RegexResolver;
  readonly #expiryTimer: Timer;

  constructor(options: GroupCoordinatorOptions) {
    const { platform, settings, replicaManager } = options;
    const { clock, random, metrics } = platform;
    const logger = platform.logger.child({ component: 'group-coordinator' });
    const shared = { ...options, clock, random, logger, topic: OFFSETS_TOPIC };
    const counts: GroupCounts = {
      completedRebalances: 0,
      epochs: { consumer: 0, share: 0, streams: 0 },
      committedOffsets: 0,
    };
    const regexes = new RegexResolver(clock, options.metadataCache);
    const shardOptions = { ...shared, counts, regexes };
    super({
      ...shared,
      partitionCount: settings.offsetsTopicPartitions,
      replicationFactor: settings.offsetsTopicReplicationFactor,
      segmentBytes: settings.offsetsTopicSegmentBytes,
      commitTimeoutMs: settings.commitTimeoutMs,
      loadBufferBytes: settings.loadBufferBytes,
      createShard: (log) => new GroupShard(shardOptions, log),
    });
    this.settings = settings;
    this.#regexes = regexes;
    this.#expiryTimer = repeat(clock, settings.offsetsRetentionCheckIntervalMs, () => {
      for (const shard of this.runtime.activeShards()) shard.expire();
    });
    registerGroupMetrics(metrics, { groups: () => this.#activeGroups(), counts, replicaManager });
  }

  async listGroups(): Promise<
    { groupId: string; protocolType: string; groupState: string; groupType: string }[]
  > {
    const groups = (await this.runtime.allShards()).flatMap((shard) => shard.groups());
    return groups.map(({ id, membership: { protocolType, state, type } }) => ({
      groupId: id,
      protocolType,
      groupState: state,
      groupType: type,
    }));
  }

  /** To be called in the same step as the append, so that groups see markers in the order of the log. */
  onMarkerAppended(partition: number, marker: TransactionMarker): void {
    this.runtime.onMarkerAppended(partition, marker);
  }

  describe(): GroupCoordinatorView {
    return { partitions: this.runtime.describe(), groups: this.#activeGroups().map(summarizeGroup) };
  }

  override close(): void {
    this.#expiryTimer.cancel();
    super.close();
  }

  protected override follow({ isSnapshot, partitions, deletedTopics }: ImageChanges): void {
    const mayBeNew = partitions.some(({ state }) => state.partition === 0 && state.leaderEpoch === 0);
    if (isSnapshot || mayBeNew) this.#regexes.onTopicsCreated();
    if (deletedTopics.length === 0) return;
    for (const shard of this.runtime.activeShards()) shard.deleteOrphanedOffsets();
  }

  #activeGroups(): Group[] {
    return this.runtime.activeShards().flatMap((shard) => shard.groups());
  }
}

function summarizeGroup({ id, membership, offsets }: Group) {
  const { type, state, generation, members } = membership;
  const summary = { groupId: id, type, state, generation, memberCount: members.size };
  return { ...summary, awaitedMembers: membership.awaitedMembers(), offsetCount: offsets.size };
}
