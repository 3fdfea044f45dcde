import type { Logger, Timer } from '@odradek/platform';
import type { ReplicationContext } from '../context.ts';
import type { Partition } from '../partition/partition.ts';
import type {
  AbstractFetcherThread,
  FetcherThreadOptions,
  InitialFetchState,
  SourceBroker,
} from './abstract-fetcher-thread.ts';

export interface FetcherManagerDescription {
  readonly numFetchersPerBroker: number;
  readonly failedPartitions: readonly string[];
  readonly threads: readonly {
    readonly name: string;
    readonly sourceBrokerId: number;
    readonly fetcherId: number;
    readonly partitionCount: number;
    readonly partitions: readonly string[];
    readonly maxLag: number;
    readonly fetchesPerSecond: number;
    readonly isDead: boolean;
  }[];
}

const keyOf = (brokerId: number, fetcherId: number): string => `${brokerId}:${fetcherId}`;

/** Spreads partitions over fetcher threads: `numFetchersPerBroker` of them for each source broker. */
export abstract class AbstractFetcherManager<Thread extends AbstractFetcherThread> {
  /** By source broker and fetcher id. */
  protected readonly fetcherThreadMap = new Map<string, Thread>();
  protected readonly context: ReplicationContext;
  readonly #logger: Logger;
  readonly #failedPartitions = new Set<Partition>();
  #numFetchersPerBroker: number;
  #replacementTimer: Timer | undefined;

  /** `name` and `clientId` are the type and the tag of its metrics. */
  constructor(context: ReplicationContext, name: string, clientId: string, numFetchers: number) {
    this.context = context;
    this.#logger = context.platform.logger.child({ component: name });
    this.#numFetchersPerBroker = numFetchers;
    const gauge = (metric: string, help: string, read: () => number): void =>
      context.platform.metrics.gauge(
        { name: `kafka_server_${name}_${metric}`.toLowerCase(), help, labelNames: ['clientId'] },
        () => [{ labels: { clientId }, value: read() }],
      );
    gauge('MaxLag', 'Records by which the furthest partition trails its source', () =>
      Math.max(0, ...this.#threads().map((thread) => thread.maxLag)),
    );
    gauge('MinFetchRate', 'Fetches a second of the slowest thread, over a minute', () => {
      const rates = this.#threads().map((thread) => thread.fetchRate.perSecond);
      return rates.length === 0 ? 0 : Math.min(...rates);
    });
    gauge('DeadThreadCount', 'Threads that died and await replacement', () => this.#deadThreads().length);
    gauge('FailedPartitionsCount', 'Partitions dropped after an error', () => this.#failedPartitions.size);
  }

  abstract createFetcherThread(fetcherId: number, sourceBroker: SourceBroker): Thread;

  getFetcherId({ topic, partition }: Pick<Partition, 'topic' | 'partition'>): number {
    return fetcherIdOf(topic, partition, this.#numFetchersPerBroker);
  }

  /** Looks in every thread instead of hashing, so it shows where a partition really is. */
  getFetcher(partition: Partition): Thread | undefined {
    for (const thread of this.fetcherThreadMap.values()) if (thread.hasPartition(partition)) return thread;
    return undefined;
  }

  /** Remove a partition first if its source changes. */
  addFetcherForPartitions(partitions: ReadonlyMap<Partition, InitialFetchState>): void {
    for (const [partition, { sourceBroker, leaderEpoch }] of partitions) {
      this.#failedPartitions.delete(partition);
      this.#threadFor(sourceBroker, this.getFetcherId(partition)).addPartition(partition, leaderEpoch);
    }
  }

  /** Threads left empty keep running until `shutdownIdleFetcherThreads`. */
  removeFetcherForPartitions(partitions: Iterable<Partition>): Map<Partition, InitialFetchState> {
    const removed = new Map<Partition, InitialFetchState>();
    for (const partition of partitions) {
      this.#failedPartitions.delete(partition);
      const initial = this.getFetcher(partition)?.removePartition(partition);
      if (initial) removed.set(partition, initial);
    }
    return removed;
  }

  markPartitionsForTruncation(brokerId: number, partition: Partition, truncationOffset: number): void {
    const thread = this.fetcherThreadMap.get(keyOf(brokerId, this.getFetcherId(partition)));
    thread?.markPartitionForTruncation(partition, truncationOffset);
  }

  /** Failed partitions stay failed. */
  resizeThreadPool(newSize: number): void {
    if (newSize === this.#numFetchersPerBroker) return;
    this.#logger.info(`Resizing fetcher thread pool size from ${this.#numFetchersPerBroker} to ${newSize}`);
    this.#numFetchersPerBroker = newSize;
    const drained = this.#threads().flatMap((thread) => [...thread.removeAllPartitions()]);
    this.addFetcherForPartitions(new Map(drained));
    this.shutdownIdleFetcherThreads();
  }

  shutdownIdleFetcherThreads(): void {
    for (const [key, thread] of this.fetcherThreadMap) {
      if (thread.partitionCount > 0) continue;
      thread.initiateShutdown();
      this.fetcherThreadMap.delete(key);
    }
  }

  async closeAllFetchers(): Promise<void> {
    const threads = this.#threads();
    this.#replacementTimer?.cancel();
    for (const thread of threads) thread.initiateShutdown();
    await Promise.all(threads.map((thread) => thread.shutdown()));
    this.fetcherThreadMap.clear();
  }

  describe(): FetcherManagerDescription {
    return {
      numFetchersPerBroker: this.#numFetchersPerBroker,
      failedPartitions: Array.from(this.#failedPartitions, (partition) => partition.name),
      threads: this.#threads().map((thread) => ({
        name: thread.name,
        sourceBrokerId: thread.sourceBroker.id,
        fetcherId: thread.fetcherId,
        partitionCount: thread.partitionCount,
        partitions: thread.partitionNames,
        maxLag: thread.maxLag,
        fetchesPerSecond: thread.fetchRate.perSecond,
        isDead: thread.isDead,
      })),
    };
  }

  protected threadOptions(fetcherId: number, sourceBroker: SourceBroker): FetcherThreadOptions {
    return {
      context: this.context,
      fetcherId,
      sourceBroker,
      onPartitionFailed: (partition) => this.#failedPartitions.add(partition),
      onDeath: () => this.#scheduleReplacement(),
    };
  }

  #threads(): Thread[] {
    return [...this.fetcherThreadMap.values()];
  }

  #deadThreads(): Thread[] {
    return this.#threads().filter((thread) => thread.isDead);
  }

  #threadFor(sourceBroker: SourceBroker, fetcherId: number): Thread {
    const thread = this.fetcherThreadMap.get(keyOf(sourceBroker.id, fetcherId));
    const isUsable = thread?.sourceBroker.incarnationId === sourceBroker.incarnationId && !thread.isDead;
    return isUsable ? thread : this.#startThread(sourceBroker, fetcherId);
  }

  /** It takes over the partitions of the thread that it replaces. */
  #startThread(sourceBroker: SourceBroker, fetcherId: number): Thread {
    const key = keyOf(sourceBroker.id, fetcherId);
    const previous = this.fetcherThreadMap.get(key);
    const thread = this.createFetcherThread(fetcherId, sourceBroker);
    this.fetcherThreadMap.set(key, thread);
    previous?.initiateShutdown();
    for (const [partition, { leaderEpoch }] of previous?.removeAllPartitions() ?? []) {
      thread.addPartition(partition, leaderEpoch);
    }
    thread.start();
    return thread;
  }

  /** After a back-off, so that a thread that dies at once does not spin. */
  #scheduleReplacement(): void {
    const { platform, settings } = this.context;
    this.#replacementTimer ??= platform.clock.schedule(settings.replicaFetchBackoffMs, () => {
      this.#replacementTimer = undefined;
      for (const thread of this.#deadThreads()) {
        this.#logger.info(`Replacing ${thread.name}`);
        this.#startThread(thread.sourceBroker, thread.fetcherId);
      }
    });
  }
}

/** Kafka's hash of a partition, built on Java's String.hashCode, modulo the number of fetchers. */
export function fetcherIdOf(topic: string, partition: number, fetcherCount: number): number {
  let hash = 0;
  for (let index = 0; index < topic.length; index++)
    hash = (Math.imul(31, hash) + topic.charCodeAt(index)) | 0;
  const sum = (Math.imul(31, hash) + partition) | 0;
  return (sum === -(2 ** 31) ? 0 : Math.abs(sum)) % fetcherCount;
}
