export interface TransactionSettings {
  /** transaction.max.timeout.ms */
  readonly maxTimeoutMs: number;
  /** transactional.id.expiration.ms */
  readonly idExpirationMs: number;
  /** transaction.remove.expired.transaction.cleanup.interval.ms */
  readonly idExpirationCheckIntervalMs: number;
  /** transaction.state.log.load.buffer.size */
  readonly loadBufferBytes: number;
  /** transaction.state.log.num.partitions */
  readonly stateTopicPartitions: number;
  /** transaction.state.log.replication.factor. Undefined: as many as there are brokers, up to three. */
  readonly stateTopicReplicationFactor: number | undefined;
  /** transaction.state.log.min.isr. Undefined: the brokers' min.insync.replicas. */
  readonly stateTopicMinIsr: number | undefined;
  /** transaction.state.log.segment.bytes */
  readonly stateTopicSegmentBytes: number;
}
