import { type ClusterImage, type Config, entityPath } from '@odradek/metadata';

/** The types of group for which the coordinator assigns. */
export type EpochGroupType = 'consumer' | 'share' | 'streams';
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

/** What a streams group's config may override beside its timings. */
export interface StreamsConfig {
  readonly standbyReplicas: number;
  readonly initialRebalanceDelayMs: number;
  /** Members that lack one of these client tags are told so. Like Kafka's, the assignor does not go by them. */
  readonly rackAwareTags: readonly string[];
}

export interface StreamsGroupSettings extends EpochGroupSettings {
  config(groupConfig: Config): StreamsConfig;
}

export interface GroupSettings {
  readonly consumer: ConsumerGroupSettings;
  readonly share: EpochGroupSettings;
  readonly streams: StreamsGroupSettings;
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

interface OfGroup {
  readonly settings: GroupSettings;
  readonly image: ClusterImage;
  readonly groupId: string;
}

export function timingsOf(type: EpochGroupType, context: OfGroup): GroupTimings {
  return context.settings[type].timings(overridesOf(context));
}

export function streamsConfigOf(context: OfGroup): StreamsConfig {
  return context.settings.streams.config(overridesOf(context));
}

function overridesOf({ image, groupId }: OfGroup): Config {
  return image.entityConfig(entityPath('groups', groupId));
}
