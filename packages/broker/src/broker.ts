import { checkPeer, type ControlHost, type ControlPlane } from '@odradek/controller';
import {
  GroupCoordinator,
  ShareCoordinator,
  TransactionCoordinator,
  type TransactionVerifier,
} from '@odradek/coordinator';
import {
  type ListenerEndpoint,
  type LogEnd,
  MetadataCache,
  type MetadataUpdate,
  type PartitionId,
  type ReplicaReport,
} from '@odradek/metadata';
import { type Address, deferred, formatAddress, nextTurn, type Platform, UserError } from '@odradek/platform';
import { FetchSessionCache, ReplicaManager } from '@odradek/replication';
import type { PeerCredentials } from '@odradek/rpc';
import type { LogManager } from '@odradek/storage';
import { HANDLERS } from './apis/index.ts';
import { AclAuthorizer } from './authorization/acl-authorizer.ts';
import type { BrokerServices } from './broker-services.ts';
import type { BrokerState, BrokerSummary } from './broker-state.ts';
import { authorizerSettings } from './config/authorizer-settings.ts';
import type { LiveConfig } from './config/live-config.ts';
import {
  groupSettings,
  liveLogManagerSettings,
  replicationSettings,
  transactionSettings,
} from './config/settings.ts';
import { shareSettings } from './config/share-settings.ts';
import { CrashedBrokers } from './crashed-brokers.ts';
import { ProducerIdAllocator } from './producer-id-allocator.ts';
import { ClientQuotas } from './quotas/client-quotas.ts';
import { Readiness } from './readiness/readiness.ts';
import { Authenticator } from './security/authenticator.ts';
import { createInitialUsers } from './security/initial-users.ts';
import type { ListenerSecurity } from './security/listener-security.ts';
import type { Endpoints } from './server/endpoints.ts';
import { RequestDispatcher, type RequestHooks } from './server/request-dispatcher.ts';
import { SuspectedBrokers } from './suspected-brokers.ts';
import { TopicCreator } from './topic-creator.ts';

/** What start-up has opened by the time that the logs are recovered. */
export interface BrokerParts {
  readonly platform: Platform;
  readonly credentials: PeerCredentials;
  readonly config: LiveConfig;
  readonly endpoints: Endpoints;
  readonly security: ReadonlyMap<string, ListenerSecurity>;
  /** Passwords by user name. */
  readonly initialUsers: ReadonlyMap<string, string>;
  readonly logManager: LogManager;
  readonly controlPlane: ControlPlane;
  readonly requestHooks: RequestHooks | undefined;
  readonly fail: (error: Error) => void;
}

/** A broker's main thread: it follows the controller's pushes, and serves clients and followers. */
export class Broker implements BrokerServices, Omit<ControlHost, 'fail' | 'suspect'> {
  readonly platform: Platform;
  readonly brokerId: number;
  readonly clusterId: string;
  readonly config: LiveConfig;
  readonly metadataCache = new MetadataCache();
  readonly crashedBrokers: CrashedBrokers;
  readonly suspectedBrokers: SuspectedBrokers;
  readonly authorizer: AclAuthorizer | undefined;
  readonly quotas: ClientQuotas;
  readonly controller: ControlPlane;
  readonly logManager: LogManager;
  readonly replicaManager: ReplicaManager;
  readonly fetchSessions: FetchSessionCache;
  readonly groupCoordinator: GroupCoordinator;
  readonly shareCoordinator: ShareCoordinator;
  readonly transactionCoordinator: TransactionCoordinator;
  readonly transactionVerifier: TransactionVerifier;
  readonly topicCreator: TopicCreator;
  readonly producerIds: ProducerIdAllocator;
  readonly readiness: Readiness;
  readonly #endpoints: Endpoints;
  readonly #dispatcher: RequestDispatcher;
  readonly #authenticator: Authenticator | undefined;
  readonly #firstPush = deferred();
  #state: 'joining' | 'running' | 'fenced' = 'joining';
  /** Those still to be created. */
  #initialUsers: ReadonlyMap<string, string>;
  #hasJoined = false;
  #isClosed = false;
  #stopping: Promise<void> | undefined;

  constructor({ platform, credentials, config, endpoints, logManager, controlPlane, ...rest }: BrokerParts) {
    const { security, initialUsers, ...hooks } = rest;
    this.platform = platform;
    this.brokerId = credentials.brokerId;
    this.clusterId = credentials.clusterId;
    this.config = config;
    this.controller = controlPlane;
    this.logManager = logManager;
    this.#endpoints = endpoints;
    this.#initialUsers = initialUsers;
    if (security.size > 0) {
      const decoyKey = `${credentials.clusterId},${credentials.clusterSecret}`;
      this.#authenticator = new Authenticator({
        platform,
        listeners: security,
        image: this.metadataCache,
        decoyKey,
      });
    }

    this.suspectedBrokers = new SuspectedBrokers(platform.clock, this.metadataCache);
    this.crashedBrokers = new CrashedBrokers({
      clock: platform.clock,
      metadataCache: this.metadataCache,
      listedForMs: config.get('failover.mode') === 'fast' ? config.get('broker.session.timeout.ms') : 0,
      checkHealth: ({ id, incarnationId, controlEndpoint }) =>
        checkPeer(platform, credentials, { brokerId: id, incarnationId, address: controlEndpoint }),
    });

    const shared = {
      platform,
      brokerId: this.brokerId,
      metadataCache: this.metadataCache,
      controller: controlPlane,
    };
    const replicaManager = new ReplicaManager({
      ...shared,
      settings: replicationSettings(config.current),
      logManager,
      servingLease: controlPlane.servingLease,
      credentials,
      logConfigFor: (topic) => config.logConfigFor(topic),
    });
    const maxSessions = config.get('max.incremental.fetch.session.cache.slots');
    this.replicaManager = replicaManager;
    this.fetchSessions = new FetchSessionCache({ platform, replicaManager, maxSessions });
    this.topicCreator = new TopicCreator(controlPlane, platform.random);
    this.shareCoordinator = new ShareCoordinator({
      ...shared,
      credentials,
      settings: shareSettings(config),
      replicaManager,
      topicCreator: this.topicCreator,
    });
    this.groupCoordinator = new GroupCoordinator({
      ...shared,
      persister: this.shareCoordinator.persister,
      settings: groupSettings(config),
      replicaManager,
      topicCreator: this.topicCreator,
    });
    this.producerIds = new ProducerIdAllocator(() => controlPlane.allocateProducerIdBlock());
    this.transactionCoordinator = new TransactionCoordinator({
      ...shared,
      credentials,
      settings: transactionSettings(config.current),
      replicaManager,
      topicCreator: this.topicCreator,
      newProducerId: () => this.producerIds.next(),
      onOffsetsMarker: (partition, marker) => this.groupCoordinator.onMarkerAppended(partition, marker),
    });
    this.transactionVerifier = this.transactionCoordinator.verifier;
    const authorization = authorizerSettings(config.current);
    this.authorizer =
      authorization &&
      new AclAuthorizer(platform, authorization, () =>
        this.hasCurrentMetadata ? this.metadataCache.acls : undefined,
      );
    this.quotas = new ClientQuotas(platform, config);
    this.#dispatcher = new RequestDispatcher(this, HANDLERS, hooks.requestHooks);
    this.readiness = new Readiness({
      platform,
      credentials,
      image: this.metadataCache,
      controller: controlPlane,
      bootstrapServer: formatAddress(endpoints.interBrokerListener),
      isServing: () => this.isReady,
    });

    replicaManager.onReportChange(() => controlPlane.reportReplicas());
    logManager.onDirectoryFailure(() => {
      if (!logManager.hasOnlineDirectory) hooks.fail(new UserError('Every log directory has failed'));
    });
    endpoints.replicationServer.serve(credentials, (connection) => {
      replicaManager.serveFollower(connection);
      this.transactionCoordinator.servePeer(connection);
      this.shareCoordinator.servePeer(connection);
    });
  }

  /** As advertised. */
  get listeners(): readonly ListenerEndpoint[] {
    return this.#endpoints.listeners;
  }

  get httpAddress(): Address {
    return this.#endpoints.httpEndpoint;
  }

  get hasCurrentMetadata(): boolean {
    return this.#state === 'running' && this.controller.servingLease.coversMetadata(this.metadataCache);
  }

  get isReady(): boolean {
    return this.hasCurrentMetadata && !this.#stopping && this.#initialUsers.size === 0;
  }

  /** Registers in ZooKeeper, and resolves once the controller's first push is applied. */
  async join(): Promise<void> {
    const { listeners, replicationEndpoint, httpEndpoint } = this.#endpoints;
    await this.controller.register({
      rack: this.config.get('broker.rack') ?? null,
      listeners,
      replicationEndpoint,
      httpEndpoint,
      directoryIds: this.logManager.directoryIds,
      stoppedCleanly: this.logManager.stoppedCleanly,
      defaultMinInsyncReplicas: this.config.withDynamic({}, {}).get('min.insync.replicas'),
    });
    await this.#firstPush.promise;
    void this.producerIds.reserve(this.platform.clock, () => !this.#isClosed);
    await createInitialUsers(this, this.#initialUsers);
    this.#initialUsers = new Map();
  }

  applyMetadata(update: MetadataUpdate, brokerEpoch: number): ReplicaReport | Promise<ReplicaReport> {
    const changes = this.metadataCache.apply(update);
    if (this.#isClosed) return { offline: [], missing: [], damaged: [] };
    if (changes.brokersChanged) {
      this.crashedBrokers.onBrokersChange();
      this.suspectedBrokers.onBrokersChange();
    }
    if (changes.isSnapshot || update.entities.length > 0) this.#authenticator?.endSessionsOfDeletedUsers();
    this.quotas.table.apply(update);
    if (changes.brokerConfigsChanged) {
      this.config.refresh(this.metadataCache);
      this.logManager.reconfigure(liveLogManagerSettings(this.config.current));
      this.replicaManager.reconfigure(replicationSettings(this.config.current));
    }
    const report = this.replicaManager.becomeLeaderOrFollower(changes, brokerEpoch);
    this.groupCoordinator.onMetadataChange(changes);
    this.transactionCoordinator.onMetadataChange(changes);
    this.readiness.onMetadataChange(changes.brokersChanged, report.missing);
    this.shareCoordinator.onMetadataChange(changes);
    this.#state = 'running';
    if (!this.#hasJoined) {
      this.#hasJoined = true;
      this.logManager.startMaintenance();
      this.#endpoints.socketServer.serve(this.#dispatcher, this.quotas, this.#authenticator);
      this.#firstPush.resolve();
    }
    // Once this is acknowledged, new partitions count on this broker. After a crash it must not take them for lost.
    return this.logManager.storingFirstMetadataVersion?.then(() => report) ?? report;
  }

  fence(): void {
    this.#state = 'fenced';
    this.replicaManager.fence();
  }

  describeLogEnds(partitions: readonly PartitionId[]): LogEnd[] {
    return this.#isClosed ? [] : this.replicaManager.describeLogEnds(partitions);
  }

  /** The part of `describe` whose cost does not grow with the partitions. */
  summarize(): BrokerSummary {
    const { version, controllerId, controllerEpoch, brokers } = this.metadataCache;
    const state = this.#state === 'running' && !this.hasCurrentMetadata ? 'fenced' : this.#state;
    return {
      brokerId: this.brokerId,
      clusterId: this.clusterId,
      state: this.#stopping ? 'stopping' : state,
      metadataCache: { version, controllerId, controllerEpoch, brokers },
      control: this.controller.describe(),
    };
  }

  describe(): BrokerState {
    return {
      ...this.summarize(),
      ...this.replicaManager.describe(),
      coordinator: this.groupCoordinator.describe(),
      transactionCoordinator: this.transactionCoordinator.describe(),
    };
  }

  /** A controlled shutdown: the broker serves until its leadership has moved. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #stop(): Promise<void> {
    const { logger, clock } = this.platform;
    logger.info('Shutting down');
    if (this.#hasJoined && this.config.get('controlled.shutdown.enable'))
      await this.controller.controlledShutdown();
    this.#isClosed = true;
    // Requests that still wait get an error that their clients retry elsewhere, and a turn for it to leave.
    this.fence();
    this.groupCoordinator.close();
    this.transactionCoordinator.close();
    this.shareCoordinator.close();
    await nextTurn(clock);
    this.#endpoints.socketServer.close();
    this.#endpoints.replicationServer.close();
    await this.replicaManager.close();
    // An unclean stop stays on record until a controller has heard of it.
    await this.logManager.close({ clean: this.#hasJoined || this.logManager.stoppedCleanly });
    await this.controller.close();
    this.#endpoints.close();
    logger.info('Shut down');
  }
}
