import { type ClusterImage, type Config, entityPath } from '@odradek/metadata';

/** The types of group for which the coordinator assigns. */
export type EpochGroupType = 'consumer' | 'share';
export type AssignorName = 'uniform' | 'range';

/** What a group's config may override. */
export interface GroupTimings {
  readonly sessionTimeoutMs: number;
  readonly heartbeatIntervalMs: number;
  readonly assignmentIntervalMs: number;
}

export interface EpochGroupSettings {
  /** group.TYPE.max.size */
  readonly maxSize: number;
  timings(groupConfig: Config): GroupTimings;
}

export interface ConsumerGroupSettings extends EpochGroupSettings {
  /** group.consumer.assignors. The first is the default. */
  readonly assignors: readonly AssignorName[];
  /** group.consumer.migration.policy */
  readonly migrationPolicy: 'bidirectional' | 'upgrade' | 'downgrade' | 'disabled';
}

export interface GroupSettings {
  readonly consumer: ConsumerGroupSettings;
  readonly share: EpochGroupSettings;
  /** group.min.session.timeout.ms */
  readonly minSessionTimeoutMs: number;
  /** group.max.session.timeout.ms */
  readonly maxSessionTimeoutMs: number;
  /** group.initial.rebalance.delay.ms */
  readonly initialRebalanceDelayMs: number;
  /** group.max.size. It also limits the member ids that are handed out and not yet used. */
  readonly maxGroupSize: number;
  /** offset.metadata.max.bytes */
  readonly offsetMetadataMaxBytes: number;
  /** offsets.retention.minutes */
  readonly offsetsRetentionMs: number;
  /** offsets.retention.check.interval.ms */
  readonly offsetsRetentionCheckIntervalMs: number;
  /** offsets.commit.timeout.ms */
  readonly commitTimeoutMs: number;
  /** offsets.load.buffer.size */
  readonly loadBufferBytes: number;
  /** offsets.topic.num.partitions */
  readonly offsetsTopicPartitions: number;
  /** offsets.topic.replication.factor. Undefined: as many as there are brokers, up to three. */
  readonly offsetsTopicReplicationFactor: number | undefined;
  /** offsets.topic.segment.bytes */
  readonly offsetsTopicSegmentBytes: number;
}

export function timingsOf(
  type: EpochGroupType,
  { settings, image, groupId }: { settings: GroupSettings; image: ClusterImage; groupId: string },
): GroupTimings {
  return settings[type].timings(image.entityConfig(entityPath('groups', groupId)));
}
