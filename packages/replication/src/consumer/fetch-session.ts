import { ErrorCode, IsolationLevel, KafkaError } from '@odradek/protocol';
import { runFetch } from '../fetch-loop.ts';
import type { LongPoll } from '../long-poll.ts';
import type { ReplicaManager } from '../replica-manager.ts';
import {
  CachedPartition,
  type FetchedPartition,
  type FetchRequest,
  type ReadPermission,
} from './cached-partition.ts';
import type { Reader } from './read-replica.ts';

/**
 * The partitions that one consumer fetches (KIP-227). Partitions report their own changes, so a fetch reads
 * only those with news. A fetch without a session uses one that lasts for that request.
 */
export class FetchSession {
  size = 0;
  readonly #replicas: ReplicaManager;
  /** By name or by id, as the consumer gives them. */
  readonly #topics = new Map<string, Map<number, CachedPartition>>();
  /** Those that were given records move to the back, so that a size limit starves none. */
  readonly #changed = new Set<CachedPartition>();
  #poll: LongPoll | undefined;
  #reader: Reader = { isolationLevel: IsolationLevel.READ_UNCOMMITTED, rack: '', listenerName: '' };

  constructor(replicas: ReplicaManager) {
    this.#replicas = replicas;
  }

  update({ topics, forgottenTopicsData }: Pick<FetchRequest, 'topics' | 'forgottenTopicsData'>): void {
    for (const { topic, topicId, partitions } of topics) {
      if (partitions.length === 0) continue;
      const key = topic || topicId;
      const cachedTopic = this.#topics.get(key) ?? new Map<number, CachedPartition>();
      this.#topics.set(key, cachedTopic);
      for (const request of partitions) {
        let cached = cachedTopic.get(request.partition);
        if (!cached) {
          cached = new CachedPartition({ topic, topicId }, request, this.#onChange);
          cachedTopic.set(request.partition, cached);
          this.size++;
        }
        cached.request = request;
        this.#changed.add(cached);
      }
    }
    for (const { topic, topicId, partitions } of forgottenTopicsData) {
      for (const partition of partitions) this.#forget(topic || topicId, partition);
    }
  }

  /** Each request names its own level and rack, and what is idle for one may have news for another. */
  setReader(reader: Reader): void {
    const { isolationLevel, rack } = this.#reader;
    this.#reader = reader;
    if (reader.isolationLevel === isolationLevel && reader.rack === rack) return;
    for (const topic of this.#topics.values()) for (const cached of topic.values()) this.#changed.add(cached);
  }

  /** Gives the partitions with news: at first, all of them. Throws KafkaError if a later fetch overtakes it. */
  fetch(
    poll: LongPoll,
    minBytes: number,
    responseMaxBytes: (heldBytes: number) => number,
    mayRead?: ReadPermission,
  ): Promise<FetchedPartition[]> {
    this.#replacePoll(poll);
    if (mayRead) this.#noticeDenials(mayRead);
    if (this.size === 0) poll.finish();
    return runFetch(poll, {
      changed: this.#changed,
      minBytes,
      responseMaxBytes,
      partitionMaxBytes: (cached) => cached.request.partitionMaxBytes,
      read: (cached, maxBytes, heldBytes) =>
        mayRead && cached.isDeniedBy(mayRead)
          ? cached.deny()
          : cached.read(this.#replicas, maxBytes, heldBytes === 0, this.#reader),
      answer: (reads) => this.#answer(reads),
    });
  }

  close(): void {
    for (const topic of this.#topics.values()) for (const cached of topic.values()) cached.release();
    this.#replacePoll(undefined);
  }

  readonly #onChange = (cached: CachedPartition): void => {
    this.#changed.add(cached);
    this.#poll?.wake();
  };

  /** A revoked permission is news, even of a topic that nobody writes to. */
  #noticeDenials(mayRead: ReadPermission): void {
    for (const topic of this.#topics.values()) {
      const [first] = topic.values();
      if (first?.isDeniedBy(mayRead)) for (const cached of topic.values()) this.#changed.add(cached);
    }
  }

  #replacePoll(poll: LongPoll | undefined): void {
    this.#poll?.cancel(new KafkaError(ErrorCode.FETCH_SESSION_ID_NOT_FOUND));
    this.#poll = poll;
  }

  #answer(reads: ReadonlyMap<CachedPartition, FetchedPartition>): FetchedPartition[] {
    this.#poll = undefined;
    const news: FetchedPartition[] = [];
    for (const [cached, result] of reads) {
      if (cached.markSent(result)) news.push(result);
      const isIdle = cached.isIdle(this.#reader.isolationLevel);
      if (isIdle || result.records.length > 0) this.#changed.delete(cached);
      if (!isIdle) this.#changed.add(cached);
    }
    return news;
  }

  #forget(topic: string, partition: number): void {
    const cachedTopic = this.#topics.get(topic);
    const cached = cachedTopic?.get(partition);
    if (!cachedTopic || !cached) return;
    cached.release();
    this.#changed.delete(cached);
    cachedTopic.delete(partition);
    if (cachedTopic.size === 0) this.#topics.delete(topic);
    this.size--;
  }
}
