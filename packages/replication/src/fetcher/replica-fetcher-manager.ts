import type { ReplicationContext } from '../context.ts';
import type { Partition } from '../partition/partition.ts';
import { Throttle } from '../throttle.ts';
import { AbstractFetcherManager } from './abstract-fetcher-manager.ts';
import type { SourceBroker } from './abstract-fetcher-thread.ts';
import { FetcherWorker } from './fetcher-worker.ts';
import { ReplicaFetcherThread } from './replica-fetcher-thread.ts';

/** Keeps this broker's followers up with their leaders, on a pool of `num.replica.fetchers` worker threads. */
export class ReplicaFetcherManager extends AbstractFetcherManager<ReplicaFetcherThread> {
  /** By fetcher id. A worker outlives its fetchers, as starting one takes longer than a whole failover. */
  readonly #workers = new Map<number, FetcherWorker>();
  readonly #throttle: Throttle;
  readonly #onTruncated: (partition: Partition) => void;
  #slotCount = 0;

  constructor(context: ReplicationContext, onTruncated: (partition: Partition) => void) {
    super(context, 'ReplicaFetcherManager', 'Replica', context.settings.replicaFetcherCount);
    const { clock } = context.platform;
    this.#throttle = new Throttle(clock, () => context.settings.followerThrottleBytesPerSecond);
    this.#onTruncated = onTruncated;
  }

  override createFetcherThread(fetcherId: number, sourceBroker: SourceBroker): ReplicaFetcherThread {
    return new ReplicaFetcherThread({
      ...this.threadOptions(fetcherId, sourceBroker),
      worker: this.#worker(fetcherId),
      throttle: this.#throttle,
      nextSlotId: () => this.#slotCount++,
      onTruncated: this.#onTruncated,
    });
  }

  /** Starts the worker that a leader would need if it had to follow. */
  prepareWorkerFor(partition: Partition): void {
    this.#worker(this.getFetcherId(partition));
  }

  override resizeThreadPool(newSize: number): void {
    super.resizeThreadPool(newSize);
    void this.#terminateWorkersFrom(newSize);
  }

  override async closeAllFetchers(): Promise<void> {
    await Promise.all([super.closeAllFetchers(), this.#terminateWorkersFrom(0)]);
  }

  #worker(fetcherId: number): FetcherWorker {
    let worker = this.#workers.get(fetcherId);
    if (!worker || worker.exitError) {
      worker = new FetcherWorker(this.context.platform, fetcherId);
      this.#workers.set(fetcherId, worker);
    }
    return worker;
  }

  async #terminateWorkersFrom(firstFetcherId: number): Promise<void> {
    const surplus = [...this.#workers].filter(([fetcherId]) => fetcherId >= firstFetcherId);
    for (const [fetcherId] of surplus) this.#workers.delete(fetcherId);
    await Promise.all(surplus.map(([, worker]) => worker.terminate()));
  }
}
