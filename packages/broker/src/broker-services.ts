import type {
  GroupCoordinator,
  ShareCoordinator,
  TransactionCoordinator,
  TransactionVerifier,
} from '@odradek/coordinator';
import type { ControllerChannel, MetadataCache } from '@odradek/metadata';
import type { Platform } from '@odradek/platform';
import type { FetchSessionCache, ReplicaManager } from '@odradek/replication';
import type { LogManager } from '@odradek/storage';
import type { Authorizer } from './authorization/access.ts';
import type { LiveConfig } from './config/live-config.ts';
import type { CrashedBrokers } from './crashed-brokers.ts';
import type { ProducerIdAllocator } from './producer-id-allocator.ts';
import type { ClientQuotas } from './quotas/client-quotas.ts';
import type { SuspectedBrokers } from './suspected-brokers.ts';
import type { TopicCreator } from './topic-creator.ts';

/** The parts of a running broker that API handlers use. */
export interface BrokerServices {
  readonly platform: Platform;
  readonly brokerId: number;
  readonly clusterId: string;
  /** False from the loss of its registration until the next snapshot: the cache may be stale meanwhile. */
  readonly hasCurrentMetadata: boolean;
  readonly config: LiveConfig;
  readonly metadataCache: MetadataCache;
  readonly crashedBrokers: CrashedBrokers;
  readonly suspectedBrokers: SuspectedBrokers;
  /** Undefined if every client may do everything. */
  readonly authorizer: Authorizer | undefined;
  readonly quotas: ClientQuotas;
  readonly controller: ControllerChannel;
  readonly logManager: LogManager;
  readonly replicaManager: ReplicaManager;
  readonly fetchSessions: FetchSessionCache;
  readonly groupCoordinator: GroupCoordinator;
  readonly shareCoordinator: ShareCoordinator;
  readonly transactionCoordinator: TransactionCoordinator;
  readonly transactionVerifier: TransactionVerifier;
  readonly topicCreator: TopicCreator;
  readonly producerIds: ProducerIdAllocator;
}
