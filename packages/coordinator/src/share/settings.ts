import type { Config } from '@odradek/metadata';

/** Where a group starts in a partition that it has never read. */
export type OffsetReset = 'earliest' | 'latest' | { readonly durationMs: number };

/** A group's configs, over the broker's defaults. */
export interface DeliveryConfig {
  /** share.record.lock.duration.ms */
  readonly lockDurationMs: number;
  /** share.delivery.count.limit */
  readonly deliveryCountLimit: number;
  /** share.partition.max.record.locks */
  readonly maxRecordLocks: number;
  /** share.auto.offset.reset */
  readonly offsetReset: OffsetReset;
  /** share.isolation.level */
  readonly isolationLevel: number;
  /** share.renew.acknowledge.enable */
  readonly mayRenew: boolean;
  /** errors.deadletterqueue.topic.name. Empty for none. */
  readonly deadLetterTopic: string;
  /** errors.deadletterqueue.copy.record.enable */
  readonly copiesDeadRecords: boolean;
}

export interface DeadLetterPolicy {
  /** errors.deadletterqueue.topic.name.prefix */
  readonly topicPrefix: string;
  /** What a missing topic is created with, if errors.deadletterqueue.auto.create.topics.enable is set. */
  readonly creation: { readonly partitionCount: number; readonly replicationFactor: number } | undefined;
}

export interface ShareSettings {
  /** group.share.max.share.sessions */
  readonly maxSessions: number;
  /** share.coordinator.write.timeout.ms */
  readonly commitTimeoutMs: number;
  /** share.coordinator.load.buffer.size */
  readonly loadBufferBytes: number;
  /** share.coordinator.state.topic.num.partitions */
  readonly stateTopicPartitions: number;
  /** share.coordinator.state.topic.replication.factor. Undefined: as many as there are brokers, up to three. */
  readonly stateTopicReplicationFactor: number | undefined;
  /** share.coordinator.state.topic.min.isr. Undefined: the brokers' min.insync.replicas. */
  readonly stateTopicMinIsr: number | undefined;
  /** share.coordinator.state.topic.segment.bytes */
  readonly stateTopicSegmentBytes: number;
  deliveryConfig(overrides: Config): DeliveryConfig;
  deadLetterPolicy(): DeadLetterPolicy;
}
