import type { MetadataCache } from '@odradek/metadata';
import { type Clock, deferred } from '@odradek/platform';
import type { ReplicaManager } from '@odradek/replication';

/** How long a search may wait for an election, before it answers with what the cache says. */
export const ELECTION_WAIT_MS = 1000;
/** A leader that did not answer may only be a moment behind with the same metadata. */
const RECHECK_INTERVAL_MS = 20;

export interface LocatorOptions {
  readonly clock: Clock;
  readonly metadataCache: MetadataCache;
  readonly replicaManager: Pick<ReplicaManager, 'highWatermarks'>;
  readonly topic: string;
}

/** Kafka's rule: Java's String.hashCode, made positive, modulo the partition count. */
export function partitionFor(key: string, partitionCount: number): number {
  let hash = 0;
  for (let index = 0; index < key.length; index++) hash = (Math.imul(hash, 31) + key.charCodeAt(index)) | 0;
  return (hash === -(2 ** 31) ? 0 : Math.abs(hash)) % partitionCount;
}

/**
 * Finds the broker that coordinates a key.
 *
 * A client sees its coordinator die sooner than the cluster does, and asks for the next one at once. Naming
 * the dead broker would cost it a failed connection and a back-off of up to a second, against an election of
 * some tens of milliseconds. So the leader is named only once it has answered, or the wait is over.
 */
export class CoordinatorLocator {
  readonly #options: LocatorOptions;
  readonly #searches = new Map<number, Promise<number | undefined>>();
  readonly #waiters = new Set<() => void>();

  constructor(options: LocatorOptions) {
    this.#options = options;
  }

  /** Undefined while the topic does not exist. */
  partitionOf(key: string): number | undefined {
    const { metadataCache, topic } = this.#options;
    const partitionCount = metadataCache.topic(topic)?.partitions.length;
    return partitionCount ? partitionFor(key, partitionCount) : undefined;
  }

  /** Who coordinates the key as far as this broker has heard, without asking. */
  cachedLeaderFor(key: string): number | undefined {
    const partition = this.partitionOf(key);
    return partition === undefined ? undefined : this.#cachedLeader(partition);
  }

  /** The id of the partition's leader, or undefined if it has none. */
  leaderOf(partition: number): Promise<number | undefined> {
    let search = this.#searches.get(partition);
    if (!search) {
      search = this.#search(partition).finally(() => this.#searches.delete(partition));
      this.#searches.set(partition, search);
    }
    return search;
  }

  onMetadataChange(): void {
    for (const wake of this.#waiters) wake();
  }

  async #search(partition: number): Promise<number | undefined> {
    const { clock, replicaManager, topic } = this.#options;
    const deadlineMs = clock.monotonicMs() + ELECTION_WAIT_MS;
    while (clock.monotonicMs() < deadlineMs) {
      const leader = this.#cachedLeader(partition);
      if (leader !== undefined) {
        const asking = replicaManager.highWatermarks([{ topic, partition }]);
        const answer = await this.#untilChange(deadlineMs - clock.monotonicMs(), asking);
        if (leader !== this.#cachedLeader(partition)) continue;
        if (answer?.[0] !== undefined) return leader;
      }
      await this.#untilChange(RECHECK_INTERVAL_MS);
    }
    return this.#cachedLeader(partition);
  }

  #cachedLeader(partition: number): number | undefined {
    const { metadataCache, topic } = this.#options;
    const state = metadataCache.topic(topic)?.partitions[partition];
    return state && metadataCache.broker(state.leader)?.id;
  }

  /** The result of `work`, or undefined if the metadata changes or the time runs out first. */
  async #untilChange<T>(timeoutMs: number, work?: Promise<T>): Promise<T | undefined> {
    const { promise, resolve } = deferred<undefined>();
    const wake = (): void => resolve(undefined);
    const timer = this.#options.clock.schedule(timeoutMs, wake);
    this.#waiters.add(wake);
    try {
      return await (work ? Promise.race([work, promise]) : promise);
    } finally {
      timer.cancel();
      this.#waiters.delete(wake);
    }
  }
}
