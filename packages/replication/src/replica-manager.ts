import {
  type ControllerChannel,
  type ImageChanges,
  isAssignmentUnreadable,
  isStateUnreadable,
  type LogEnd,
  type MetadataCache,
  type PartitionChange,
  type PartitionId,
  type ReplicaReport,
  type TopicPartition,
} from '@odradek/metadata';
import type { Platform } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { PeerCredentials, RpcConnection } from '@odradek/rpc';
import type { Log, LogManager } from '@odradek/storage';
import { mayServeAsFollower, type Reader, selectReadReplica } from './consumer/read-replica.ts';
import { NO_BROKER_EPOCH, type ReplicationContext, type ReplicationSettings } from './context.ts';
import {
  type DamageDescription,
  describeDamagedReplica,
  describeReplica,
  type ReplicationDescription,
} from './describe.ts';
import { ReplicaAlterLogDirsManager } from './fetcher/replica-alter-log-dirs-manager.ts';
import { ReplicaFetcherManager } from './fetcher/replica-fetcher-manager.ts';
import { HostedReplicas, type HostedReplicasOptions } from './hosted-replicas.ts';
import { LeaderService } from './leader/leader-service.ts';
import { registerReplicaMetrics } from './metrics.ts';
import { AlterPartitionManager } from './partition/alter-partition-manager.ts';
import { NO_EPOCH } from './partition/divergence.ts';
import type { Partition } from './partition/partition.ts';
import { type LeadershipChange, ReplicaRoles, unlessDirectoryFails } from './replica-roles.ts';
import { ServingGate, type ServingLease } from './serving-gate.ts';

export interface ReplicaManagerOptions extends HostedReplicasOptions {
  readonly platform: Platform;
  readonly brokerId: number;
  readonly settings: ReplicationSettings;
  readonly metadataCache: MetadataCache;
  readonly controller: ControllerChannel;
  readonly servingLease: ServingLease;
  readonly credentials: PeerCredentials;
}

/** Makes this broker's replicas what the metadata says that they are: leaders, followers or gone. */
export class ReplicaManager {
  readonly replicaFetcherManager: ReplicaFetcherManager;
  readonly replicaAlterLogDirsManager: ReplicaAlterLogDirsManager;
  readonly #context: ReplicationContext;
  readonly #logManager: LogManager;
  readonly #alterPartitionManager: AlterPartitionManager;
  readonly #replicas: HostedReplicas;
  readonly #roles: ReplicaRoles;
  readonly #gate: ServingGate;
  readonly #leaderService: LeaderService;
  readonly #reportListeners: ((report: ReplicaReport) => void)[] = [];
  #isClosed = false;

  constructor(options: ReplicaManagerOptions) {
    const { platform, brokerId, settings, metadataCache, credentials, logManager } = options;
    const counters = {
      isrShrinks: 0,
      isrExpands: 0,
      replicationBytesIn: 0,
      replicationBytesOut: 0,
      repairs: 0,
    };
    const brokerEpoch = NO_BROKER_EPOCH;
    const context = { platform, brokerId, settings, metadataCache, credentials, counters, brokerEpoch };
    this.#context = context;
    this.#logManager = logManager;
    this.#alterPartitionManager = new AlterPartitionManager(context, options.controller);
    this.#replicas = new HostedReplicas(context, this.#alterPartitionManager, options);
    this.#leaderService = new LeaderService(context, this.#replicas);
    this.replicaAlterLogDirsManager = new ReplicaAlterLogDirsManager(context, logManager, ({ log }) =>
      this.#handleDamageChange(log),
    );
    this.replicaFetcherManager = new ReplicaFetcherManager(context, (partition) =>
      this.replicaAlterLogDirsManager.markPartitionsForTruncation(
        brokerId,
        partition,
        partition.log.logEndOffset,
      ),
    );
    this.#roles = new ReplicaRoles(context, this.replicaFetcherManager);
    this.#gate = new ServingGate(context, this.#replicas, options.servingLease);
    this.#roles.onLeadershipChange((change) => this.#gate.announce(change));
    logManager.onDirectoryFailure((directory, logs) => this.handleLogDirFailure(directory, logs));
    logManager.onDamageChange((log) => this.#handleDamageChange(log));
    registerReplicaMetrics(context, this.#replicas, logManager);
  }

  get settings(): ReplicationSettings {
    return this.#context.settings;
  }

  /** Call it after the cache has applied a push. It costs the size of the push, unless the brokers changed. */
  becomeLeaderOrFollower(changes: ImageChanges, brokerEpoch: number): ReplicaReport {
    if (this.#isClosed) return this.#replicas.report();
    // Fetch sessions carry the broker epoch, so none may outlive it.
    const isNewRegistration = brokerEpoch !== this.#context.brokerEpoch;
    if (isNewRegistration) this.fence();
    this.#context.brokerEpoch = brokerEpoch;

    this.#stopReplicas(changes);
    this.#replicas.configure(changes.reconfiguredTopics);
    const changed = this.#openReplicas(changes.partitions);
    const isWide = isNewRegistration || changes.brokersChanged || changes.brokerConfigsChanged;
    const reconfigured = changes.reconfiguredTopics.flatMap(({ id }) => this.#replicas.partitionsOf(id));
    const partitions = isWide ? this.#replicas.partitions() : [...new Set([...changed, ...reconfigured])];
    const isLedHere = ({ state }: Partition): boolean => state.leader === this.#context.brokerId;
    this.#roles.makeLeaders(partitions.filter(isLedHere));
    this.#roles.makeFollowers(partitions.filter((partition) => !isLedHere(partition)));

    this.replicaFetcherManager.shutdownIdleFetcherThreads();
    this.#startRepairs();
    this.#leaderService.onMetadataApplied();
    this.#roles.announceChanges();
    return this.#replicas.report();
  }

  /** The registration is lost: nothing is led or followed until the next push. */
  fence(): void {
    this.#context.brokerEpoch = NO_BROKER_EPOCH;
    this.#roles.suspend(this.#replicas.partitions());
    this.replicaFetcherManager.shutdownIdleFetcherThreads();
    this.#roles.announceChanges();
  }

  reconfigure(settings: ReplicationSettings): void {
    if (this.#isClosed) return;
    this.#context.settings = settings;
    this.#replicas.configure(this.#context.metadataCache.topics());
    this.replicaFetcherManager.resizeThreadPool(settings.replicaFetcherCount);
    this.replicaAlterLogDirsManager.resizeThreadPool(settings.logDirMoverCount);
  }

  /** Throws the KafkaError that a client should get. An epoch of -1 is not checked. */
  leaderPartition(topic: string, partition: number, currentLeaderEpoch = NO_EPOCH): Partition {
    return this.readablePartition(topic, partition, currentLeaderEpoch, false);
  }

  /** Like `leaderPartition`, but with `acceptsFollower` a follower that is fit to serve will do. */
  readablePartition(
    topic: string,
    index: number,
    currentLeaderEpoch: number,
    acceptsFollower: boolean,
  ): Partition {
    this.#gate.admit(topic, index);
    const partition = this.#replicas.require(topic, index, currentLeaderEpoch);
    const { brokerId, brokerEpoch } = this.#context;
    const isFit =
      acceptsFollower && brokerEpoch !== NO_BROKER_EPOCH && mayServeAsFollower(partition, brokerId);
    if (!isFit) partition.requireLeadership();
    return partition;
  }

  /** The follower that this reader should turn to, if any. */
  preferredReadReplica(partition: Partition, reader: Reader, fetchOffset: number): number | undefined {
    const { settings, metadataCache, platform } = this.#context;
    if (!settings.selectsReplicasByRack || reader.rack === '') return undefined;
    return selectReadReplica(partition, reader, fetchOffset, metadataCache, platform.clock.monotonicMs());
  }

  /** This broker's replica, whether it leads or follows. Throws KafkaError. */
  hostedPartition(topic: string, partition: number): Partition {
    const hosted = this.#replicas.find(topic, partition);
    if (!hosted) throw this.#replicas.whyNotHosted(topic, partition);
    return hosted;
  }

  /** Throws KafkaError. */
  topicName(topicId: string): string {
    const topic = this.#context.metadataCache.topicById(topicId);
    if (!topic) throw new KafkaError(ErrorCode.UNKNOWN_TOPIC_ID);
    return topic.name;
  }

  /** Starts moving a replica. One that is not here yet will be created in `directory`. Throws KafkaError. */
  alterReplicaLogDirs({ topic, partition: index }: TopicPartition, directory: string): void {
    const partition = this.#replicas.find(topic, index);
    const absence = partition ? undefined : this.#replicas.whyNotHosted(topic, index);
    if (absence && absence.code !== ErrorCode.NOT_LEADER_OR_FOLLOWER) throw absence;
    this.#logManager.setPreferredDirectory(topic, index, directory);
    if (!partition) throw new KafkaError(ErrorCode.REPLICA_NOT_AVAILABLE, absence?.message);
    this.replicaAlterLogDirsManager.move(partition, directory);
    this.#startRepairs();
  }

  /** Takes the directory's replicas offline and tells the controller, which moves their leadership. */
  handleLogDirFailure(directory: string, logs: readonly Log[]): void {
    if (this.#isClosed) return;
    const affected = logs.flatMap((log) => this.#replicas.get(log) ?? []);
    for (const partition of affected) this.replicaAlterLogDirsManager.stopMove(partition);
    const lost = affected.filter((partition) => partition.log.directory === directory);
    this.#roles.suspend(lost, ErrorCode.KAFKA_STORAGE_ERROR);
    for (const partition of lost) this.#replicas.markOffline(partition);
    this.#context.platform.logger.warn(`${lost.length} replicas are offline, as ${directory} has failed`);
    this.replicaFetcherManager.shutdownIdleFetcherThreads();
    this.#roles.announceChanges();
    this.#startRepairs();
    this.#announceReport();
  }

  /** Takes an authenticated connection from the replication listener. */
  serveFollower(connection: RpcConnection): void {
    if (this.#isClosed) connection.close();
    else this.#leaderService.serve(connection);
  }

  /** Asks each partition's leader. Undefined where none answers within a second or two. */
  highWatermarks(partitions: readonly TopicPartition[]): Promise<(number | undefined)[]> {
    return this.#leaderService.highWatermarks(partitions);
  }

  describeLogEnds(partitions: readonly PartitionId[]): LogEnd[] {
    return partitions.flatMap(({ topicId, partition }) => {
      const log = this.#logManager.getLog(topicId, partition);
      if (!log || this.#logManager.isOffline(topicId, partition)) return [];
      return {
        topicId,
        partition,
        lastBatchEpoch: log.lastBatchEpoch ?? NO_EPOCH,
        endOffset: log.logEndOffset,
      };
    });
  }

  onLeadershipChange(listener: (change: LeadershipChange) => void): void {
    this.#gate.onLeadershipChange(listener);
  }

  /** Replicas have gone offline, been found damaged or been repaired, and the controller should hear of it. */
  onReportChange(listener: (report: ReplicaReport) => void): void {
    this.#reportListeners.push(listener);
  }

  describeDamage(): DamageDescription {
    return {
      damagedReplicas: this.#replicas.damaged().map(describeDamagedReplica),
      recentRepairs: this.replicaAlterLogDirsManager.recentRepairs,
    };
  }

  describe(): ReplicationDescription {
    return {
      replicas: this.#replicas.partitions().map(describeReplica),
      ...this.#replicas.report(),
      ...this.describeDamage(),
      replicaFetcherManager: this.replicaFetcherManager.describe(),
      replicaAlterLogDirsManager: this.replicaAlterLogDirsManager.describe(),
    };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.fence();
    this.#leaderService.close();
    this.#alterPartitionManager.close();
    await Promise.all([
      this.replicaFetcherManager.closeAllFetchers(),
      this.replicaAlterLogDirsManager.closeAllFetchers(),
    ]);
  }

  #handleDamageChange(log: Log): void {
    const partition = this.#replicas.get(log);
    if (this.#isClosed || partition?.log !== log) return;
    this.#replicas.noteDamageChange(partition);
    this.#startRepairs();
    this.#announceReport();
  }

  #startRepairs(): void {
    for (const partition of this.#replicas.damaged()) {
      unlessDirectoryFails(() => this.replicaAlterLogDirsManager.repair(partition));
    }
  }

  #announceReport(): void {
    const report = this.#replicas.report();
    for (const listener of this.#reportListeners) listener(report);
  }

  #openReplicas(changes: readonly PartitionChange[]): Partition[] {
    const { brokerId, metadataCache } = this.#context;
    const knownVersion = this.#logManager.highestMetadataVersion ?? metadataCache.version;
    const unreadTopics = new Map(this.#logManager.unreadTopics);
    const partitions: Partition[] = [];
    for (const change of changes) {
      const { topic, state } = change;
      // Whether an absent log is lost or was never made can be told only once its state is known again.
      if (
        isStateUnreadable(state) &&
        !unreadTopics.has(topic.name) &&
        !this.#logManager.getLog(topic.id, state.partition)
      ) {
        unreadTopics.set(topic.name, knownVersion);
      }
      if (!state.replicas.includes(brokerId)) continue;
      const hosted = this.#replicas.get({ topicId: topic.id, partition: state.partition });
      const partition = hosted ?? this.#replicas.open(change, unreadTopics.get(topic.name) ?? knownVersion);
      if (!partition) continue;
      partition.state = state;
      partitions.push(partition);
      this.replicaAlterLogDirsManager.resumeMove(partition);
    }
    for (const name of unreadTopics.keys()) {
      if (!metadataCache.topic(name)?.partitions.some(isStateUnreadable)) unreadTopics.delete(name);
    }
    this.#logManager.recordMetadataVersion(metadataCache.version, unreadTopics);
    return partitions;
  }

  /** A log that was seen to leave is deleted. One that a snapshot merely fails to mention is set aside. */
  #stopReplicas({ deletedTopics, partitions, isSnapshot }: ImageChanges): void {
    const { brokerId, metadataCache } = this.#context;
    // Nothing says whose these logs are, until the topic's znode is written again or the topic is deleted.
    const isKept = ({ topic }: Log): boolean => isAssignmentUnreadable(metadataCache.topic(topic));
    const leaving = [
      ...deletedTopics.flatMap((topic) => topic.partitions.map((state) => ({ topic, state }))),
      ...partitions.filter(({ state }) => !state.replicas.includes(brokerId)),
    ];
    for (const { topic, state } of leaving) {
      const id = { topicId: topic.id, partition: state.partition };
      const partition = this.#replicas.get(id);
      this.#replicas.forget(id);
      if (!partition) continue;
      this.#roles.suspend([partition]);
      this.replicaAlterLogDirsManager.stopMove(partition);
      if (!isKept(partition.log)) unlessDirectoryFails(() => this.#logManager.deleteLog(partition.log));
    }
    for (const topic of deletedTopics) this.#replicas.forgetTopic(topic.id);
    const mayHaveStrays = isSnapshot || deletedTopics.some(isAssignmentUnreadable);
    for (const log of mayHaveStrays ? [...this.#logManager.allLogs()] : []) {
      if (isKept(log) || metadataCache.partition(log)?.replicas.includes(brokerId)) continue;
      unlessDirectoryFails(() => this.#logManager.setAside(log));
    }
  }
}
