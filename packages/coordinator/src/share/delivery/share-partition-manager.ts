import { type ClusterImage, type Config, entityPath, type PartitionId } from '@odradek/metadata';
import type { Metrics } from '@odradek/platform';
import {
  ErrorCode,
  KafkaError,
  type RequestOf,
  type ShareAcknowledgeApi,
  ShareAcquireMode,
  ShareSessionEpoch,
} from '@odradek/protocol';
import type { Partition, ReplicaManager } from '@odradek/replication';
import { coordinatorKey } from '../progress.ts';
import type { DeliveryConfig, ShareSettings } from '../settings.ts';
import { type AcknowledgementBatch, readAcknowledgements } from './acknowledge.ts';
import { registerShareMetrics, type ShareCounts } from './share-metrics.ts';
import { SharePartition, type SharePartitionContext } from './share-partition.ts';
import { type Member, ShareSessionCache } from './share-session-cache.ts';
import { type FetchResult, partitionKey, type ShareClient, type ShareFetchRequest } from './share-session.ts';

const MAX_MEMBER_ID_CHARACTERS = 36;

type ShareAcknowledgeRequest = RequestOf<typeof ShareAcknowledgeApi>;

export interface ManagerOptions extends Pick<
  SharePartitionContext,
  'clock' | 'logger' | 'persister' | 'deadLetters'
> {
  readonly metrics: Metrics;
  readonly settings: Pick<ShareSettings, 'maxSessions' | 'deliveryConfig'>;
  readonly metadataCache: ClusterImage;
  readonly replicaManager: Pick<ReplicaManager, 'leaderPartition'>;
}

export interface SharePartitionResult extends FetchResult {
  readonly acknowledgeError?: KafkaError | undefined;
}

export interface ShareReply {
  readonly lockDurationMs: number;
  readonly partitions: readonly SharePartitionResult[];
}

interface AskedPartition extends PartitionId {
  readonly batches: readonly AcknowledgementBatch[];
}

/**
 * Serves ShareFetch and ShareAcknowledge for the partitions that this broker leads. A share partition is in memory
 * while a session has it, or it has records in flight. Methods throw a KafkaError for what fails the whole request.
 */
export class SharePartitionManager {
  readonly #options: ManagerOptions;
  readonly #context: SharePartitionContext;
  readonly #sessions: ShareSessionCache;
  readonly #sharePartitions = new Map<string, SharePartition>();
  readonly #configs = new WeakMap<Config, DeliveryConfig>();
  readonly #defaultConfig: DeliveryConfig;

  constructor(options: ManagerOptions) {
    const { clock, metrics, settings } = options;
    const counts: ShareCounts = { acknowledged: [], expiredLocks: 0, stateWrites: 0 };
    this.#options = options;
    this.#defaultConfig = settings.deliveryConfig({});
    this.#context = {
      ...options,
      counts,
      configOf: (groupId) => this.#configOf(groupId),
      onClose: ({ key }) => this.#sharePartitions.delete(coordinatorKey(key)),
    };
    this.#sessions = new ShareSessionCache(
      {
        clock,
        locate: (id, client) => this.#locate(id, client),
        open: (groupId, partition) => this.#open(groupId, partition),
      },
      settings.maxSessions,
    );
    registerShareMetrics(metrics, {
      counts,
      sessionCount: () => this.#sessions.size,
      inFlight: () => [...this.#sharePartitions.values()].flatMap(({ inFlight }) => inFlight ?? []),
    });
  }

  /** The acknowledgements are stored while the fetch reads, and the answer waits for both. */
  async fetch(request: ShareFetchRequest, client: ShareClient): Promise<ShareReply> {
    const { shareSessionEpoch: epoch, isRenewAck } = request;
    const member = memberOf(request);
    const asked = partitionsOf(request);
    const acknowledging = asked.filter(({ batches }) => batches.length > 0);
    const isInitial = epoch === ShareSessionEpoch.INITIAL;
    if (isInitial && acknowledging.length > 0) throw new KafkaError(ErrorCode.INVALID_REQUEST);
    checkFetchLimits(request);

    const session = isInitial
      ? this.#sessions.open(member, asked, client)
      : this.#sessions.advance(member, epoch);
    const isFinal = epoch === ShareSessionEpoch.FINAL;
    if (!isFinal) this.#sessions.update(session, asked, []);
    const acknowledged = this.#acknowledge(member, acknowledging, isRenewAck, client);
    if (!isInitial) this.#sessions.update(session, [], forgottenBy(request));
    if (isFinal) await this.#sessions.end(session);
    const fetched = isFinal || isRenewAck ? [] : await session.fetch(request, client);

    const results = new Map<string, SharePartitionResult>();
    for (const result of [...(isInitial ? asked : []), ...(await acknowledged), ...fetched]) {
      const key = partitionKey(result);
      results.set(key, { ...results.get(key), ...result });
    }
    return this.#reply(member, [...results.values()]);
  }

  async acknowledge(request: ShareAcknowledgeRequest, client: ShareClient): Promise<ShareReply> {
    const { shareSessionEpoch: epoch, isRenewAck } = request;
    const member = memberOf(request);
    if (epoch === ShareSessionEpoch.INITIAL) throw new KafkaError(ErrorCode.INVALID_SHARE_SESSION_EPOCH);
    const session = this.#sessions.advance(member, epoch);
    const acknowledged = this.#acknowledge(member, partitionsOf(request), isRenewAck, client);
    if (epoch === ShareSessionEpoch.FINAL) await this.#sessions.end(session);
    return this.#reply(member, await acknowledged);
  }

  close(): void {
    for (const sharePartition of this.#sharePartitions.values()) sharePartition.close();
    this.#sessions.close();
  }

  /** They take effect before it first awaits. */
  #acknowledge(
    { groupId, memberId }: Member,
    asked: readonly AskedPartition[],
    isRenewAck: boolean,
    client: ShareClient,
  ): Promise<SharePartitionResult[]> {
    return Promise.all(
      asked.map(async ({ batches, ...id }) => {
        try {
          const acknowledgements = readAcknowledgements(batches, isRenewAck);
          this.#locate(id, client);
          const sharePartition = this.#sharePartitions.get(coordinatorKey({ groupId, ...id }));
          if (!sharePartition) throw new KafkaError(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
          const errorCode = await sharePartition.acknowledge(memberId, acknowledgements);
          return errorCode === ErrorCode.NONE ? id : { ...id, acknowledgeError: new KafkaError(errorCode) };
        } catch (error) {
          if (error instanceof KafkaError) return { ...id, acknowledgeError: error };
          throw error;
        }
      }),
    );
  }

  #reply({ groupId }: Member, partitions: readonly SharePartitionResult[]): ShareReply {
    return { lockDurationMs: this.#configOf(groupId).lockDurationMs, partitions };
  }

  #locate({ topicId, partition }: PartitionId, { mayRead }: ShareClient): Partition {
    const { metadataCache, replicaManager } = this.#options;
    const topic = metadataCache.topicById(topicId);
    if (!topic) throw new KafkaError(ErrorCode.UNKNOWN_TOPIC_ID);
    if (!mayRead(topic.name)) throw new KafkaError(ErrorCode.TOPIC_AUTHORIZATION_FAILED);
    return replicaManager.leaderPartition(topic.name, partition);
  }

  #open(groupId: string, partition: Partition): SharePartition {
    const key = { groupId, topicId: partition.topicId, partition: partition.partition };
    const sharePartition =
      this.#sharePartitions.get(coordinatorKey(key)) ?? new SharePartition(this.#context, key, partition);
    this.#sharePartitions.set(coordinatorKey(key), sharePartition);
    return sharePartition;
  }

  #configOf(groupId: string): DeliveryConfig {
    const { metadataCache, settings } = this.#options;
    const overrides = metadataCache.entityConfigs().get(entityPath('groups', groupId));
    if (!overrides) return this.#defaultConfig;
    const config = this.#configs.get(overrides) ?? settings.deliveryConfig(overrides);
    this.#configs.set(overrides, config);
    return config;
  }
}

function memberOf({ groupId, memberId }: ShareAcknowledgeRequest): Member {
  if (groupId === null) throw new KafkaError(ErrorCode.INVALID_REQUEST, 'The request names no group.');
  if (!memberId || memberId.length > MAX_MEMBER_ID_CHARACTERS) {
    const message = `A member id has 1 to ${MAX_MEMBER_ID_CHARACTERS} characters.`;
    throw new KafkaError(ErrorCode.INVALID_REQUEST, message);
  }
  return { groupId, memberId };
}

function checkFetchLimits(request: ShareFetchRequest): void {
  const { isRenewAck, maxBytes, minBytes, maxRecords, maxWaitMs, shareAcquireMode } = request;
  if (isRenewAck && [maxBytes, minBytes, maxRecords, maxWaitMs].some((limit) => limit !== 0))
    throw new KafkaError(ErrorCode.INVALID_REQUEST, 'A fetch that renews locks must set its limits to zero.');
  if (!Object.values<number>(ShareAcquireMode).includes(shareAcquireMode))
    throw new KafkaError(ErrorCode.INVALID_REQUEST, `There is no acquire mode ${shareAcquireMode}.`);
}

function partitionsOf({ topics }: ShareAcknowledgeRequest): AskedPartition[] {
  return topics.flatMap(({ topicId, partitions }) =>
    partitions.map((each) => ({
      topicId,
      partition: each.partitionIndex,
      batches: each.acknowledgementBatches,
    })),
  );
}

function forgottenBy({ forgottenTopicsData }: ShareFetchRequest): PartitionId[] {
  return forgottenTopicsData.flatMap(({ topicId, partitions }) =>
    partitions.map((partition) => ({ topicId, partition })),
  );
}
