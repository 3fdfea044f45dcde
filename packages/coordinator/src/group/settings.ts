import { type ClusterImage, type Config, entityPath } from '@odradek/metadata';

export type AssignorName = 'uniform' | 'range';

/** What a group's config may override. */
export interface GroupTimings {
  readonly sessionTimeoutMs: number;
  readonly heartbeatIntervalMs: number;
  readonly assignmentIntervalMs: number;
}

export interface ConsumerGroupSettings {
  /** group.consumer.max.size */
  readonly maxSize: number;
  /** group.consumer.assignors. The first is the default. */
  readonly assignors: readonly AssignorName[];
  /** group.consumer.migration.policy */
  readonly migrationPolicy: 'bidirectional' | 'upgrade' | 'downgrade' | 'disabled';
  timings(groupConfig: Config): GroupTimings;
}

export interface GroupSettings {
  readonly consumer: ConsumerGroupSettings;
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

export function timingsOf(context: {
  settings: GroupSettings;
  image: ClusterImage;
  groupId: string;
}): GroupTimings {
  return context.settings.consumer.timings(context.image.entityConfig(entityPath('groups', context.groupId)));
}
