import type { ShareSettings } from '@odradek/coordinator';
import { IsolationLevel } from '@odradek/protocol';
import type { LiveConfig } from './live-config.ts';
import { ownGroupValue } from './share-delivery-keys.ts';

export function shareSettings(config: LiveConfig): ShareSettings {
  return {
    maxSessions: config.get('group.share.max.share.sessions'),
    commitTimeoutMs: config.get('share.coordinator.write.timeout.ms'),
    loadBufferBytes: config.get('share.coordinator.load.buffer.size'),
    stateTopicPartitions: config.get('share.coordinator.state.topic.num.partitions'),
    stateTopicReplicationFactor: config.get('share.coordinator.state.topic.replication.factor'),
    stateTopicMinIsr: config.get('share.coordinator.state.topic.min.isr'),
    stateTopicSegmentBytes: config.get('share.coordinator.state.topic.segment.bytes'),
    deliveryConfig: (overrides) => ({
      lockDurationMs: config.current.getForGroup('share.record.lock.duration.ms', overrides),
      deliveryCountLimit: config.current.getForGroup('share.delivery.count.limit', overrides),
      maxRecordLocks: config.current.getForGroup('share.partition.max.record.locks', overrides),
      offsetReset: ownGroupValue('share.auto.offset.reset', overrides),
      isolationLevel:
        ownGroupValue('share.isolation.level', overrides) === 'read_committed'
          ? IsolationLevel.READ_COMMITTED
          : IsolationLevel.READ_UNCOMMITTED,
      mayRenew: ownGroupValue('share.renew.acknowledge.enable', overrides),
      deadLetterTopic: ownGroupValue('errors.deadletterqueue.topic.name', overrides),
      copiesDeadRecords: ownGroupValue('errors.deadletterqueue.copy.record.enable', overrides),
    }),
    deadLetterPolicy: () => ({
      topicPrefix: config.get('errors.deadletterqueue.topic.name.prefix'),
      creation: config.get('errors.deadletterqueue.auto.create.topics.enable')
        ? {
            partitionCount: config.get('num.partitions'),
            replicationFactor: config.get('default.replication.factor'),
          }
        : undefined,
    }),
  };
}
