import type { Address } from '@odradek/platform';
import type { PeerEndpoint } from '@odradek/rpc';
import type { ResourceAcls } from './acls/acl.ts';

export const NO_LEADER = -1;
export const NO_CONTROLLER = -1;
/** The version of an image that has had no snapshot. */
export const NO_VERSION = -1;

export const OFFSETS_TOPIC = '__consumer_offsets';
export const TRANSACTION_STATE_TOPIC = '__transaction_state';
export const SHARE_STATE_TOPIC = '__share_group_state';

/** The config by which a topic agrees to take a share group's dead letters. */
export const DEAD_LETTER_TOPIC_KEY = 'errors.deadletterqueue.group.enable';

export type SecurityProtocol = 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';

/** Overrides, under Kafka's keys. */
export type Config = Readonly<Record<string, string>>;

/** The key, among broker configs, of those that apply to every broker. */
export const DEFAULT_BROKER_ENTITY = '<default>';

export interface ListenerEndpoint extends Address {
  readonly name: string;
  readonly securityProtocol: SecurityProtocol;
}

/** A live broker: one whose registration the controller has handled. */
export interface BrokerInfo {
  readonly id: number;
  /** The czxid of its registration, so greater each time it registers. */
  readonly epoch: number;
  readonly incarnationId: string;
  readonly rack: string | null;
  readonly listeners: readonly ListenerEndpoint[];
  readonly controlEndpoint: PeerEndpoint;
  readonly replicationEndpoint: PeerEndpoint;
  /** Its static min.insync.replicas: the controller and a leader must count with the same figure. */
  readonly defaultMinInsyncReplicas: number;
  readonly isShuttingDown: boolean;
}

export interface PartitionId {
  readonly topicId: string;
  readonly partition: number;
}

export interface PartitionState {
  readonly partition: number;
  /** The assigned replicas, the preferred leader first. During a reassignment, old and new together. */
  readonly replicas: readonly number[];
  readonly addingReplicas: readonly number[];
  readonly removingReplicas: readonly number[];
  readonly leader: number;
  readonly leaderEpoch: number;
  /** The version of the state znode: it rises with every change. */
  readonly partitionEpoch: number;
  readonly controllerEpoch: number;
  /** May be empty. */
  readonly isr: readonly number[];
  /** Out of the ISR, yet holding all that is committed, as the high watermark froze when they left (KIP-966). */
  readonly eligibleLeaders: readonly number[];
  /** Were in the ISR or eligible until they came back from an unclean stop or without their log. */
  readonly lastKnownMembers: readonly number[];
  /** Those that their broker reported in a failed directory. Replicas on dead brokers are not listed. */
  readonly offlineReplicas: readonly number[];
  /** The metadata version at which this history began: the partition's creation, or an unclean election. */
  readonly originVersion: number;
}

export interface TopicImage {
  readonly name: string;
  readonly id: string;
  readonly config: Config;
  /** Indexed by partition number. */
  readonly partitions: readonly PartitionState[];
}

/** A user, a client id, an address or a group. */
export interface EntityImage {
  /** See `entityPath`. */
  readonly path: string;
  /** A user's holds SCRAM credentials, which no log or answer may show. Empty if the entity is gone. */
  readonly config: Config;
}

/** The parts of the image that are small, and so are sent whole with every update. */
export interface ClusterState {
  /** The number in /metadata_version. Two images of one version are equal. */
  readonly version: number;
  readonly controllerId: number;
  readonly controllerEpoch: number;
  readonly brokers: readonly BrokerInfo[];
  /** By broker id, or DEFAULT_BROKER_ENTITY. */
  readonly brokerConfigs: Readonly<Record<string, Config>>;
}

export interface MetadataSnapshot extends ClusterState {
  readonly kind: 'snapshot';
  readonly topics: readonly TopicImage[];
  readonly acls: readonly ResourceAcls[];
  readonly entities: readonly EntityImage[];
}

export interface TopicDelta {
  readonly name: string;
  readonly id: string;
  /** The whole config, if it is new or changed. */
  readonly config?: Config;
  /** Only those that are new or changed; new ones in ascending order. */
  readonly partitions: readonly PartitionState[];
}

export interface MetadataDelta extends ClusterState {
  readonly kind: 'delta';
  readonly baseVersion: number;
  /** Applied first, so that one delta can delete a name and create it again. */
  readonly deletedTopicIds: readonly string[];
  readonly topics: readonly TopicDelta[];
  /** The patterns that changed; one with no entries is gone. */
  readonly acls: readonly ResourceAcls[];
  /** Those that changed. */
  readonly entities: readonly EntityImage[];
}

export type MetadataUpdate = MetadataSnapshot | MetadataDelta;

/** A key for maps of partitions. */
export function partitionKey({ topicId, partition }: PartitionId): string {
  return `${topicId}:${partition}`;
}

export function isInternalTopic(name: string): boolean {
  return name === OFFSETS_TOPIC || name === TRANSACTION_STATE_TOPIC || name === SHARE_STATE_TOPIC;
}
