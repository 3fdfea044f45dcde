import assert from 'node:assert/strict';
import { topicNameProblem } from '@odradek/metadata';
import { type Platform, randomBelow } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { LongPoll } from '../long-poll.ts';
import type { ReplicaManager } from '../replica-manager.ts';
import type { FetchedPartition, FetchRequest, ReadPermission } from './cached-partition.ts';
import { FetchSession } from './fetch-session.ts';

const NO_SESSION_ID = 0;
/** Asks for a new session. */
const INITIAL_EPOCH = 0;
/** Asks for none. */
const FINAL_EPOCH = -1;
const INT32_MAX = 2 ** 31 - 1;
/** A session used more recently is never evicted, or a full cache would only churn. */
const EVICTION_AGE_MS = 120_000;
const DEFAULT_MAX_PARTITIONS = 250_000;

export interface FetchSessionCacheOptions {
  readonly platform: Pick<Platform, 'clock' | 'random' | 'metrics'>;
  readonly replicaManager: ReplicaManager;
  /** max.incremental.fetch.session.cache.slots */
  readonly maxSessions: number;
  /** Across all sessions. */
  readonly maxPartitions?: number;
}

export interface FetchResult {
  readonly sessionId: number;
  readonly partitions: readonly FetchedPartition[];
}

export interface FetchClient {
  /** To any other principal, this one's sessions do not exist. */
  readonly principal?: string;
  readonly listenerName: string;
  /** Lets a fetch stop waiting when its client has gone. Returns a function that unsubscribes. */
  onClose(listener: () => void): () => void;
  /** Is told the bytes that a fetch has read so far, and returns how many it may hold in all. */
  holdFetched?(bytes: number): number;
}

interface Entry {
  readonly id: number;
  readonly owner: string | undefined;
  readonly session: FetchSession;
  readonly usesTopicIds: boolean;
  nextEpoch: number;
  usedAtMs: number;
}

/** Counting partitions bounds the cache's memory only while their names are of a legal length. */
const isCacheable = (topics: FetchRequest['topics']): boolean =>
  topics.every(({ topic }) => topic === '' || topicNameProblem(topic) === undefined);

const usesTopicIds = (topics: FetchRequest['topics']): boolean => topics[0]?.topic === '';

/** Serves consumers' fetches, and keeps a bounded number of their sessions. When it is full, fetches go without. */
export class FetchSessionCache {
  readonly #options: FetchSessionCacheOptions;
  readonly #maxPartitions: number;
  /** Least recently used first. */
  readonly #entries = new Map<number, Entry>();
  #partitionCount = 0;
  #evictionCount = 0;
  #pendingFetchCount = 0;

  constructor(options: FetchSessionCacheOptions) {
    this.#options = options;
    this.#maxPartitions = options.maxPartitions ?? DEFAULT_MAX_PARTITIONS;
    this.#registerMetrics();
  }

  /** Throws KafkaError if the request names a session that is gone, or is out of step with it. */
  async fetch(request: FetchRequest, client: FetchClient, mayRead?: ReadPermission): Promise<FetchResult> {
    const { platform, replicaManager } = this.#options;
    const isFull = request.sessionEpoch === INITIAL_EPOCH || request.sessionEpoch === FINAL_EPOCH;
    const { id, session } = isFull ? this.#begin(request, client) : this.#continue(request, client);
    const { isolationLevel, rackId: rack } = request;
    session.setReader({ isolationLevel, rack, listenerName: client.listenerName });
    const maxBytes = Math.min(request.maxBytes, replicaManager.settings.fetchMaxBytes);
    const roomFor = (heldBytes: number): number =>
      Math.min(maxBytes, client.holdFetched?.(heldBytes) ?? maxBytes);
    const poll = new LongPoll(platform.clock, request.maxWaitMs);
    const unsubscribe = client.onClose(() => poll.finish());
    this.#pendingFetchCount++;
    try {
      const partitions = await session.fetch(poll, Math.min(request.minBytes, maxBytes), roomFor, mayRead);
      return { sessionId: id, partitions };
    } finally {
      this.#pendingFetchCount--;
      unsubscribe();
      if (id === NO_SESSION_ID) session.close();
    }
  }

  #begin(
    { sessionId, sessionEpoch, topics }: FetchRequest,
    { principal }: FetchClient,
  ): Pick<Entry, 'id' | 'session'> {
    const previous = this.#entries.get(sessionId);
    if (previous && previous.owner === principal) this.#remove(previous);
    const session = new FetchSession(this.#options.replicaManager);
    session.update({ topics, forgottenTopicsData: [] });
    const isWanted = sessionEpoch === INITIAL_EPOCH && session.size > 0 && isCacheable(topics);
    if (!isWanted || !this.#makeRoom(session.size)) {
      return { id: NO_SESSION_ID, session };
    }
    const entry = {
      id: this.#newId(),
      owner: principal,
      session,
      usesTopicIds: usesTopicIds(topics),
      nextEpoch: 1,
      usedAtMs: this.#nowMs(),
    };
    this.#entries.set(entry.id, entry);
    this.#partitionCount += session.size;
    return entry;
  }

  #continue(request: FetchRequest, { principal }: FetchClient): Pick<Entry, 'id' | 'session'> {
    const entry = this.#entries.get(request.sessionId);
    if (!entry || entry.owner !== principal) throw new KafkaError(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
    if (entry.nextEpoch !== request.sessionEpoch) throw new KafkaError(ErrorCode.INVALID_FETCH_SESSION_EPOCH);
    if (request.topics.length > 0 && usesTopicIds(request.topics) !== entry.usesTopicIds) {
      throw new KafkaError(ErrorCode.FETCH_SESSION_TOPIC_ID_ERROR);
    }
    const { session } = entry;
    this.#partitionCount -= session.size;
    session.update(request);
    this.#partitionCount += session.size;
    if (this.#partitionCount > this.#maxPartitions || !isCacheable(request.topics)) {
      this.#remove(entry);
      throw new KafkaError(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
    }
    this.#entries.delete(entry.id);
    if (session.size === 0) return { id: NO_SESSION_ID, session };
    this.#entries.set(entry.id, entry);
    entry.nextEpoch = (entry.nextEpoch % INT32_MAX) + 1;
    entry.usedAtMs = this.#nowMs();
    return entry;
  }

  #makeRoom(partitionCount: number): boolean {
    const hasRoom = (): boolean =>
      this.#entries.size < this.#options.maxSessions &&
      this.#partitionCount + partitionCount <= this.#maxPartitions;
    for (const entry of this.#entries.values()) {
      if (hasRoom() || this.#nowMs() - entry.usedAtMs < EVICTION_AGE_MS) break;
      this.#remove(entry);
      this.#evictionCount++;
    }
    return hasRoom();
  }

  #remove({ id, session }: Entry): void {
    this.#entries.delete(id);
    this.#partitionCount -= session.size;
    assert(this.#partitionCount >= 0, 'A session is removed once');
    session.close();
  }

  #newId(): number {
    for (;;) {
      const id = randomBelow(this.#options.platform.random, INT32_MAX) + 1;
      if (!this.#entries.has(id)) return id;
    }
  }

  #nowMs(): number {
    return this.#options.platform.clock.monotonicMs();
  }

  #registerMetrics(): void {
    const { metrics } = this.#options.platform;
    const prefix = 'kafka_server_fetchsessioncache';
    metrics.gauge(
      { name: `${prefix}_numincrementalfetchsessions`, help: "Consumers' fetch sessions" },
      () => this.#entries.size,
    );
    metrics.gauge(
      { name: `${prefix}_numincrementalfetchpartitionscached`, help: 'Partitions in fetch sessions' },
      () => this.#partitionCount,
    );
    metrics.counter(
      { name: `${prefix}_incrementalfetchsessionevictions_total`, help: 'Fetch sessions evicted' },
      () => this.#evictionCount,
    );
    metrics.gauge(
      {
        name: 'kafka_server_delayedoperationpurgatory_purgatorysize',
        help: 'Requests that wait for records',
        labelNames: ['delayedOperation'],
      },
      () => [{ labels: { delayedOperation: 'Fetch' }, value: this.#pendingFetchCount }],
    );
  }
}
