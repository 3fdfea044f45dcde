// Kafka's property names, mapped onto the settings that each package declares.
import type { ClusterSettings, ControlSettings } from '@odradek/controller';
import type {
  EpochGroupSettings,
  EpochGroupType,
  GroupSettings,
  TransactionSettings,
} from '@odradek/coordinator';
import type { Config } from '@odradek/metadata';
import { ConfigSource } from '@odradek/protocol';
import type { ReplicationSettings } from '@odradek/replication';
import {
  DEFAULT_LOG_MANAGER_SETTINGS,
  type LiveLogManagerSettings,
  type LogConfig,
  type LogManagerSettings,
} from '@odradek/storage';
import { readDigestCredentials } from '@odradek/zookeeper';
import type { BrokerConfig } from './broker-config.ts';
import { BROKER_KEYS } from './broker-keys.ts';
import type { TopicKey, TopicValue } from './topic-keys.ts';

const logDirectories = (config: BrokerConfig): string[] => config.get('log.dirs') ?? config.get('log.dir');

export function logManagerSettings(config: BrokerConfig, brokerId: number): LogManagerSettings {
  return {
    ...DEFAULT_LOG_MANAGER_SETTINGS,
    ...liveLogManagerSettings(config),
    brokerId,
    directories: logDirectories(config),
    retentionCheckIntervalMs: config.get('log.retention.check.interval.ms'),
    checkpointIntervalMs: config.get('replica.high.watermark.checkpoint.interval.ms'),
    fileDeleteDelayMs: config.get('log.segment.delete.delay.ms'),
    producerIdExpirationCheckIntervalMs: config.get('producer.id.expiration.check.interval.ms'),
    cleanerEnabled: config.get('log.cleaner.enable'),
    syncsSoleReplica: config.get('log.flush.sole.replica.enable'),
    scrubIntervalMs: config.get('log.scrub.interval.ms'),
    scrubBytesPerSecond: config.get('log.scrub.bytes.per.second'),
  };
}

export function liveLogManagerSettings(config: BrokerConfig): LiveLogManagerSettings {
  return {
    producerIdExpirationMs: config.get('producer.id.expiration.ms'),
    cleanerBackoffMs: config.get('log.cleaner.backoff.ms'),
    cleanerBufferBytes: config.get('log.cleaner.dedupe.buffer.size'),
    cleanerBytesPerSecond: config.get('log.cleaner.io.max.bytes.per.second'),
  };
}

export function logConfig(config: BrokerConfig, overrides: Config): LogConfig {
  const get = <Key extends TopicKey>(key: Key): TopicValue<Key> => config.getForTopic(key, overrides);
  const isSet = (key: TopicKey): boolean =>
    config.topicSetting(key, overrides).source !== ConfigSource.DEFAULT_CONFIG;
  // Kafka 3's one bound on both sides holds for a side that has none of its own.
  const differenceMs = get('message.timestamp.difference.max.ms');
  const timestampBound = (key: `message.timestamp.${'before' | 'after'}.max.ms`): number =>
    isSet(key) || differenceMs === Number.MAX_SAFE_INTEGER ? get(key) : differenceMs;
  return {
    segmentBytes: get(isSet('internal.segment.bytes') ? 'internal.segment.bytes' : 'segment.bytes'),
    segmentMs: get('segment.ms'),
    segmentJitterMs: get('segment.jitter.ms'),
    segmentIndexBytes: get('segment.index.bytes'),
    indexIntervalBytes: get('index.interval.bytes'),
    maxMessageBytes: get('max.message.bytes'),
    maxDecompressedRecordBytes: get('max.decompressed.message.bytes'),
    compressionType: get('compression.type'),
    compressionLevels: { gzip: get('compression.gzip.level'), zstd: get('compression.zstd.level') },
    timestampType: get('message.timestamp.type'),
    timestampBeforeMaxMs: timestampBound('message.timestamp.before.max.ms'),
    timestampAfterMaxMs: timestampBound('message.timestamp.after.max.ms'),
    cleanupPolicy: get('cleanup.policy'),
    retentionMs: get('retention.ms'),
    retentionBytes: get('retention.bytes'),
    fileDeleteDelayMs: get('file.delete.delay.ms'),
    flushMessages: get('flush.messages'),
    flushMs: get('flush.ms'),
    deleteRetentionMs: get('delete.retention.ms'),
    minCompactionLagMs: get('min.compaction.lag.ms'),
    maxCompactionLagMs: get('max.compaction.lag.ms'),
    minCleanableDirtyRatio: get('min.cleanable.dirty.ratio'),
  };
}

export function replicationSettings(config: BrokerConfig): ReplicationSettings {
  return {
    replicaFetcherCount: config.get('num.replica.fetchers'),
    logDirMoverCount: config.get('num.replica.alter.log.dirs.threads') ?? logDirectories(config).length,
    replicaLagTimeMaxMs: config.get('replica.lag.time.max.ms'),
    replicaFetchWaitMaxMs: config.get('replica.fetch.wait.max.ms'),
    replicaFetchMinBytes: config.get('replica.fetch.min.bytes'),
    replicaFetchMaxBytes: config.get('replica.fetch.max.bytes'),
    replicaFetchResponseMaxBytes: config.get('replica.fetch.response.max.bytes'),
    replicaFetchBackoffMs: config.get('replica.fetch.backoff.ms'),
    replicaSocketTimeoutMs: config.get('replica.socket.timeout.ms'),
    fetchMaxBytes: config.get('fetch.max.bytes'),
    selectsReplicasByRack: config.get('replica.selector.class') !== undefined,
    transactionMaxTimeoutMs: config.get('transaction.max.timeout.ms'),
    leaderThrottleBytesPerSecond: config.get('leader.replication.throttled.rate') ?? Infinity,
    followerThrottleBytesPerSecond: config.get('follower.replication.throttled.rate') ?? Infinity,
    logDirMoveBytesPerSecond: config.get('replica.alter.log.dirs.io.max.bytes.per.second') ?? Infinity,
  };
}

/** Given the live config, a group's timers follow it. */
type GroupConfig = Pick<BrokerConfig, 'get' | 'getForGroup'>;

function epochGroupSettings(config: GroupConfig, type: EpochGroupType): EpochGroupSettings {
  return {
    maxSize: config.get(`group.${type}.max.size`),
    timings: (overrides) => ({
      sessionTimeoutMs: config.getForGroup(`${type}.session.timeout.ms`, overrides),
      heartbeatIntervalMs: config.getForGroup(`${type}.heartbeat.interval.ms`, overrides),
      assignmentIntervalMs: config.getForGroup(`${type}.assignment.interval.ms`, overrides),
    }),
  };
}

export function groupSettings(config: GroupConfig): GroupSettings {
  return {
    consumer: {
      ...epochGroupSettings(config, 'consumer'),
      assignors: config.get('group.consumer.assignors'),
      migrationPolicy: config.get('group.consumer.migration.policy'),
    },
    share: epochGroupSettings(config, 'share'),
    streams: {
      ...epochGroupSettings(config, 'streams'),
      config: (overrides) => ({
        standbyReplicas: config.getForGroup('streams.num.standby.replicas', overrides),
        initialRebalanceDelayMs: config.getForGroup('streams.initial.rebalance.delay.ms', overrides),
        rackAwareTags: config.getForGroup('streams.rack.aware.assignment.tags', overrides),
      }),
    },
    minSessionTimeoutMs: config.get('group.min.session.timeout.ms'),
    maxSessionTimeoutMs: config.get('group.max.session.timeout.ms'),
    initialRebalanceDelayMs: config.get('group.initial.rebalance.delay.ms'),
    maxGroupSize: config.get('group.max.size'),
    offsetMetadataMaxBytes: config.get('offset.metadata.max.bytes'),
    offsetsRetentionMs: config.get('offsets.retention.minutes') * 60_000,
    offsetsRetentionCheckIntervalMs: config.get('offsets.retention.check.interval.ms'),
    commitTimeoutMs: config.get('offsets.commit.timeout.ms'),
    loadBufferBytes: config.get('offsets.load.buffer.size'),
    offsetsTopicPartitions: config.get('offsets.topic.num.partitions'),
    offsetsTopicReplicationFactor: config.get('offsets.topic.replication.factor'),
    offsetsTopicSegmentBytes: config.get('offsets.topic.segment.bytes'),
  };
}

export function transactionSettings(config: BrokerConfig): TransactionSettings {
  return {
    maxTimeoutMs: config.get('transaction.max.timeout.ms'),
    idExpirationMs: config.get('transactional.id.expiration.ms'),
    idExpirationCheckIntervalMs: config.get('transaction.remove.expired.transaction.cleanup.interval.ms'),
    loadBufferBytes: config.get('transaction.state.log.load.buffer.size'),
    stateTopicPartitions: config.get('transaction.state.log.num.partitions'),
    stateTopicReplicationFactor: config.get('transaction.state.log.replication.factor'),
    stateTopicMinIsr: config.get('transaction.state.log.min.isr'),
    stateTopicSegmentBytes: config.get('transaction.state.log.segment.bytes'),
  };
}

export function clusterSettings(config: BrokerConfig, connectString: string): ClusterSettings {
  return {
    zookeeper: {
      connectString,
      sessionTimeoutMs: config.get('zookeeper.session.timeout.ms'),
      connectionTimeoutMs: config.get('zookeeper.connection.timeout.ms'),
      credentials: readDigestCredentials((key) => config.get(key)),
      setsAcls: config.get('zookeeper.set.acl'),
    },
    givenClusterId: config.get('cluster.id'),
    clusterSecret: config.get('cluster.secret'),
  };
}

/** What only a starting broker can tell. */
type ControlIdentity = Pick<
  ControlSettings,
  | 'brokerId'
  | 'incarnationId'
  | 'expectedClusterId'
  | 'highestMetadataVersion'
  | 'advertisedHost'
  | 'directHosts'
  | 'ownsZooKeeper'
  | 'tls'
>;

export function controlSettings(
  config: BrokerConfig,
  { bindHost, connectString, ...identity }: ControlIdentity & { bindHost: string; connectString: string },
): ControlSettings {
  return {
    controlAddress: { host: bindHost, port: config.get('control.port') },
    ...clusterSettings(config, connectString),
    ...identity,
    failoverMode: config.get('failover.mode'),
    uncleanLeaderElectionEnable: config.get('unclean.leader.election.enable'),
    syncsSoleReplica: config.get('log.flush.sole.replica.enable'),
    autoLeaderRebalanceEnable: config.get('auto.leader.rebalance.enable'),
    leaderImbalanceCheckIntervalMs: config.get('leader.imbalance.check.interval.seconds') * 1000,
    leaderImbalancePerBrokerPercentage: config.get('leader.imbalance.per.broker.percentage'),
    deleteTopicEnable: config.get('delete.topic.enable'),
    controlledShutdownTimeoutMs:
      config.get('controlled.shutdown.max.retries') *
      (config.get('controlled.shutdown.retry.backoff.ms') ||
        Number(BROKER_KEYS['controlled.shutdown.retry.backoff.ms'].default)),
  };
}
