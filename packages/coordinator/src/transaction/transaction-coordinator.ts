import {
  type ControllerChannel,
  type ImageChanges,
  type MetadataCache,
  TRANSACTION_STATE_TOPIC,
} from '@odradek/metadata';
import { type Platform, repeat, type Timer } from '@odradek/platform';
import { ErrorCode, KafkaError, type TransactionMarker } from '@odradek/protocol';
import type { PeerCredentials, RpcConnection } from '@odradek/rpc';
import { Coordinator, type CoordinatorReplicas } from '../runtime/coordinator.ts';
import { stateTopicConfig, type TopicCreator } from '../runtime/internal-topic.ts';
import {
  describeTransaction,
  listTransactions,
  type TransactionDescription,
  type TransactionFilters,
  type TransactionListing,
} from './describe.ts';
import { MarkerSender } from './peers/marker-sender.ts';
import { MarkerWriter } from './peers/marker-writer.ts';
import { PeerLinks } from './peers/peer-links.ts';
import { TransactionVerifier } from './peers/transaction-verifier.ts';
import { ProducerConnections } from './producer-connections.ts';
import type { TransactionSettings } from './settings.ts';
import { registerTransactionMetrics, type TransactionCounts } from './transaction-metrics.ts';
import { TransactionShard } from './transaction-shard.ts';
import { isOpen, type Producer, type Transaction } from './transaction.ts';
import type { InitRequest } from './transitions.ts';

const COMMIT_TIMEOUT_MS = 5000;
const MAX_VIEWED_TRANSACTIONS = 1000;

export interface TransactionCoordinatorOptions {
  readonly platform: Platform;
  readonly brokerId: number;
  readonly credentials: PeerCredentials;
  readonly settings: TransactionSettings;
  readonly replicaManager: CoordinatorReplicas;
  readonly metadataCache: MetadataCache;
  readonly controller: ControllerChannel;
  readonly topicCreator: TopicCreator;
  readonly newProducerId: () => Promise<number>;
  /** Called as a marker is appended to a partition of __consumer_offsets. */
  readonly onOffsetsMarker: (partition: number, marker: TransactionMarker) => void;
}

export interface TransactionCoordinatorView {
  readonly partitions: readonly { partition: number; state: string }[];
  readonly openCount: number;
  /** The oldest of them. */
  readonly open: readonly TransactionDescription[];
}

/**
 * A broker's part in transactions. It coordinates the ids whose partition of __transaction_state it leads, and for
 * the other partitions that it leads it writes markers and has writes verified.
 */
export class TransactionCoordinator extends Coordinator<TransactionShard> {
  readonly markerWriter: MarkerWriter;
  readonly verifier: TransactionVerifier;
  readonly producerConnections = new ProducerConnections();
  readonly #options: TransactionCoordinatorOptions;
  readonly #links: PeerLinks;
  readonly #markerSender: MarkerSender;
  readonly #expiryTimer: Timer;

  constructor(options: TransactionCoordinatorOptions) {
    const { platform, settings, newProducerId } = options;
    const { clock, metrics } = platform;
    const logger = platform.logger.child({ component: 'transaction-coordinator' });
    const shared = { ...options, clock, logger };
    const links = new PeerLinks(shared);
    const markerWriter = new MarkerWriter(shared);
    const markerSender = new MarkerSender({ ...shared, links, markerWriter });
    const counts: TransactionCounts = { committed: 0, committedInVersion2: 0, aborted: 0, timedOut: 0 };
    super({
      ...shared,
      topic: TRANSACTION_STATE_TOPIC,
      partitionCount: settings.stateTopicPartitions,
      replicationFactor: settings.stateTopicReplicationFactor,
      segmentBytes: settings.stateTopicSegmentBytes,
      config: stateTopicConfig(settings.stateTopicMinIsr),
      commitTimeoutMs: COMMIT_TIMEOUT_MS,
      loadBufferBytes: settings.loadBufferBytes,
      createShard: (log) => new TransactionShard({ clock, logger, markerSender, counts, newProducerId }, log),
    });
    this.#options = options;
    this.#links = links;
    this.markerWriter = markerWriter;
    this.#markerSender = markerSender;
    this.verifier = new TransactionVerifier({
      brokerId: options.brokerId,
      links,
      coordinatorOf: (transactionalId) => this.locator.cachedLeaderFor(transactionalId),
      shardFor: (transactionalId) => this.shardFor(transactionalId),
    });
    this.#expiryTimer = repeat(clock, settings.idExpirationCheckIntervalMs, () => {
      for (const shard of this.runtime.activeShards()) shard.expire(settings.idExpirationMs);
    });
    registerTransactionMetrics(metrics, {
      clock,
      transactions: () => this.#activeTransactions(),
      pendingMarkerCount: () => markerSender.pendingCount,
      lateRequestCount: () => this.producerConnections.lateCount,
      counts,
    });
  }

  override async shardFor(transactionalId: string): Promise<TransactionShard> {
    if (transactionalId === '') throw new KafkaError(ErrorCode.INVALID_REQUEST);
    return super.shardFor(transactionalId);
  }

  /** Any broker refuses a bad timeout, coordinator or not. */
  async initProducer(request: InitRequest): Promise<Producer> {
    const { transactionalId, transactionTimeoutMs } = request;
    if (transactionTimeoutMs <= 0 || transactionTimeoutMs > this.#options.settings.maxTimeoutMs) {
      throw new KafkaError(ErrorCode.INVALID_TRANSACTION_TIMEOUT);
    }
    return (await this.shardFor(transactionalId)).initProducer(request);
  }

  async listTransactions(filters: TransactionFilters): Promise<TransactionListing> {
    const transactions = (await this.runtime.allShards()).flatMap((shard) => shard.transactions());
    return listTransactions(transactions, filters, this.#options.platform.clock);
  }

  /** Takes an authenticated connection from the replication listener. */
  servePeer(connection: RpcConnection): void {
    this.markerWriter.serve(connection);
    this.verifier.serve(connection);
  }

  describe(): TransactionCoordinatorView {
    const open = this.#activeTransactions()
      .filter(isOpen)
      .sort((left, right) => left.startTimestampMs - right.startTimestampMs);
    return {
      partitions: this.runtime.describe(),
      openCount: open.length,
      open: open.slice(0, MAX_VIEWED_TRANSACTIONS).map(describeTransaction),
    };
  }

  override close(): void {
    this.#expiryTimer.cancel();
    super.close();
    this.#links.close();
  }

  protected override follow(changes: ImageChanges): void {
    if (changes.brokersChanged) this.#links.closeDeparted();
    this.#markerSender.retry();
  }

  #activeTransactions(): Transaction[] {
    return this.runtime.activeShards().flatMap((shard) => shard.transactions());
  }
}
