import type { Address, TlsClientOptions, TlsServerOptions } from '@odradek/platform';
import type { BrokerRegistration, ZooKeeperSettings } from '@odradek/zookeeper';

export type FailoverMode = 'fast' | 'session-timeout';

/** A broker may be able to dial with TLS before it listens with it. */
export interface PeerTls {
  readonly listening?: TlsServerOptions | undefined;
  readonly dialling?: TlsClientOptions | undefined;
}

export interface ControlSettings {
  /** broker.id */
  readonly brokerId: number;
  readonly incarnationId: string;
  /** Where the control listener binds; its port is control.port. */
  readonly controlAddress: Address;
  /** The host by which other brokers reach the control listener. */
  readonly advertisedHost: string;
  /** Where they try next. */
  readonly directHosts?: readonly string[] | undefined;
  readonly tls?: PeerTls;
  readonly zookeeper: ZooKeeperSettings;
  /** A node of this cluster hosts it, so no administrator of ZooKeeper looks after it. */
  readonly ownsZooKeeper?: boolean | undefined;
  /** The cluster that the log directories belong to, unless they are empty. */
  readonly expectedClusterId: string | undefined;
  /** cluster.id. A new cluster gets it, and any other must have it. */
  readonly givenClusterId?: string | undefined;
  /** The highest metadata version that the log directories have seen. */
  readonly highestMetadataVersion: number | undefined;
  /** cluster.secret. Without one, the brokers share a generated one through ZooKeeper. */
  readonly clusterSecret: string | undefined;
  /** failover.mode */
  readonly failoverMode: FailoverMode;
  /** unclean.leader.election.enable */
  readonly uncleanLeaderElectionEnable: boolean;
  /** log.flush.sole.replica.enable */
  readonly syncsSoleReplica: boolean;
  /** auto.leader.rebalance.enable */
  readonly autoLeaderRebalanceEnable: boolean;
  /** leader.imbalance.check.interval.seconds */
  readonly leaderImbalanceCheckIntervalMs: number;
  /** leader.imbalance.per.broker.percentage */
  readonly leaderImbalancePerBrokerPercentage: number;
  /** delete.topic.enable */
  readonly deleteTopicEnable: boolean;
  /** controlled.shutdown.max.retries times controlled.shutdown.retry.backoff.ms */
  readonly controlledShutdownTimeoutMs: number;
}

/** The part of a registration that is known only once the logs are recovered and the listeners bound. */
export type BrokerDetails = Pick<
  BrokerRegistration,
  | 'rack'
  | 'listeners'
  | 'replicationEndpoint'
  | 'httpEndpoint'
  | 'directoryIds'
  | 'stoppedCleanly'
  | 'defaultMinInsyncReplicas'
>;

/** What it takes to find or found a cluster. */
export type ClusterSettings = Pick<ControlSettings, 'zookeeper' | 'clusterSecret' | 'givenClusterId'> &
  Partial<Pick<ControlSettings, 'expectedClusterId' | 'highestMetadataVersion'>>;
