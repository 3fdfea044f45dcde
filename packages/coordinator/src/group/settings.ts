export interface GroupSettings {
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
