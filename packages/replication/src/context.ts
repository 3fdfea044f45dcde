import type { MetadataCache } from '@odradek/metadata';
import type { Platform } from '@odradek/platform';
import type { PeerCredentials } from '@odradek/rpc';

export const NO_BROKER_EPOCH = -1;

/** Each may change while the broker runs: see `ReplicaManager.reconfigure`. */
export interface ReplicationSettings {
  /** num.replica.fetchers */
  readonly replicaFetcherCount: number;
  /** num.replica.alter.log.dirs.threads, which defaults to the number of log directories. */
  readonly logDirMoverCount: number;
  /** replica.lag.time.max.ms */
  readonly replicaLagTimeMaxMs: number;
  /** replica.fetch.wait.max.ms, which must not exceed replica.lag.time.max.ms. */
  readonly replicaFetchWaitMaxMs: number;
  /** replica.fetch.min.bytes */
  readonly replicaFetchMinBytes: number;
  /** replica.fetch.max.bytes */
  readonly replicaFetchMaxBytes: number;
  /** replica.fetch.response.max.bytes */
  readonly replicaFetchResponseMaxBytes: number;
  /** replica.fetch.backoff.ms */
  readonly replicaFetchBackoffMs: number;
  /** replica.socket.timeout.ms */
  readonly replicaSocketTimeoutMs: number;
  /** fetch.max.bytes: the most that one Fetch response to a client may hold. */
  readonly fetchMaxBytes: number;
  /** Whether replica.selector.class sends consumers to followers in their racks. */
  readonly selectsReplicasByRack: boolean;
  /** transaction.max.timeout.ms, by which the metrics call a transaction late. */
  readonly transactionMaxTimeoutMs: number;
  /** leader.replication.throttled.rate; Infinity when unset. */
  readonly leaderThrottleBytesPerSecond: number;
  /** follower.replication.throttled.rate; Infinity when unset. */
  readonly followerThrottleBytesPerSecond: number;
  /** replica.alter.log.dirs.io.max.bytes.per.second; Infinity when unset. */
  readonly logDirMoveBytesPerSecond: number;
}

/** Totals since the broker started. */
export interface ReplicationCounters {
  isrShrinks: number;
  isrExpands: number;
  replicationBytesIn: number;
  replicationBytesOut: number;
  repairs: number;
}

/** What the parts of this package share. Only the ReplicaManager assigns to it. */
export interface ReplicationContext {
  readonly platform: Platform;
  readonly brokerId: number;
  readonly credentials: PeerCredentials;
  readonly metadataCache: MetadataCache;
  readonly counters: ReplicationCounters;
  settings: ReplicationSettings;
  /** NO_BROKER_EPOCH until the first push, and while the broker is fenced. */
  brokerEpoch: number;
}
