import {
  type ControllerChannel,
  type ImageChanges,
  type MetadataCache,
  SHARE_STATE_TOPIC,
} from '@odradek/metadata';
import type { Platform } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { PeerCredentials, RpcConnection } from '@odradek/rpc';
import { Coordinator, type CoordinatorReplicas } from '../runtime/coordinator.ts';
import { stateTopicConfig, type TopicCreator } from '../runtime/internal-topic.ts';
import { PeerLinks } from '../transaction/peers/peer-links.ts';
import { DeadLetterWriter } from './dead-letters/dead-letter-writer.ts';
import { SharePartitionManager } from './delivery/share-partition-manager.ts';
import { deliveryCompleteCount, NO_START_OFFSET, type SharePartitionKey } from './progress.ts';
import type { ShareSettings } from './settings.ts';
import { Persister } from './state/persister.ts';
import { ShareShard } from './state/share-shard.ts';

export interface ShareCoordinatorOptions {
  readonly platform: Platform;
  readonly brokerId: number;
  readonly credentials: PeerCredentials;
  readonly settings: ShareSettings;
  readonly replicaManager: CoordinatorReplicas;
  readonly metadataCache: MetadataCache;
  readonly controller: ControllerChannel;
  readonly topicCreator: TopicCreator;
}

/** With -1 for the offset and the lag until the group has read the partition. */
export interface ProgressSummary {
  readonly startOffset: number;
  readonly leaderEpoch: number;
  readonly lag: number;
}

/**
 * A broker's part in the delivery to share groups. It keeps the state of the share partitions whose partition of
 * __share_group_state it leads, and hands out the records of the other partitions that it leads.
 */
export class ShareCoordinator extends Coordinator<ShareShard> {
  readonly persister: Persister;
  readonly partitionManager: SharePartitionManager;
  readonly #links: PeerLinks;
  readonly #deadLetters: DeadLetterWriter;

  constructor(options: ShareCoordinatorOptions) {
    const { platform, settings } = options;
    const { clock, metrics } = platform;
    const logger = platform.logger.child({ component: 'share-coordinator' });
    const links = new PeerLinks(options);
    const shared = { ...options, clock, logger, metrics, links };
    super({
      ...shared,
      topic: SHARE_STATE_TOPIC,
      partitionCount: settings.stateTopicPartitions,
      replicationFactor: settings.stateTopicReplicationFactor,
      segmentBytes: settings.stateTopicSegmentBytes,
      config: stateTopicConfig(settings.stateTopicMinIsr),
      commitTimeoutMs: settings.commitTimeoutMs,
      loadBufferBytes: settings.loadBufferBytes,
      createShard: (log) => new ShareShard(shared, log),
    });
    this.#links = links;
    this.#deadLetters = new DeadLetterWriter(shared);
    this.persister = new Persister({
      ...shared,
      ensureTopic: () => this.partitionFor(''),
      coordinatorOf: (key) => this.locator.cachedLeaderFor(key),
      shardFor: (key) => this.shardFor(key),
    });
    this.partitionManager = new SharePartitionManager({
      ...shared,
      persister: this.persister,
      deadLetters: this.#deadLetters,
    });
  }

  /** The lag counts the records up to the high watermark that are not finished. Throws KafkaError. */
  async describeProgress(
    key: SharePartitionKey,
    highWatermark: number | undefined,
  ): Promise<ProgressSummary> {
    const state = await this.persister.run({ kind: 'describe', key });
    if (!state || state.startOffset === NO_START_OFFSET)
      return { startOffset: NO_START_OFFSET, leaderEpoch: state?.leaderEpoch ?? 0, lag: -1 };
    if (highWatermark === undefined) throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE);
    const { startOffset, leaderEpoch } = state;
    return {
      startOffset,
      leaderEpoch,
      lag: Math.max(highWatermark - startOffset - deliveryCompleteCount(state), 0),
    };
  }

  /** Takes an authenticated connection from the replication listener. */
  servePeer(connection: RpcConnection): void {
    this.persister.serve(connection);
    this.#deadLetters.serve(connection);
  }

  override close(): void {
    this.partitionManager.close();
    this.persister.close();
    super.close();
    this.#links.close();
  }

  protected override follow({ brokersChanged, deletedTopics }: ImageChanges): void {
    if (brokersChanged) this.#links.closeDeparted();
    if (deletedTopics.length > 0)
      for (const shard of this.runtime.activeShards()) shard.forgetDeletedTopics();
  }
}
