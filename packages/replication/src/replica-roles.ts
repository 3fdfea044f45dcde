import type { TopicPartition } from '@odradek/metadata';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { ReplicationContext } from './context.ts';
import type { InitialFetchState } from './fetcher/abstract-fetcher-thread.ts';
import type { ReplicaFetcherManager } from './fetcher/replica-fetcher-manager.ts';
import type { Partition } from './partition/partition.ts';

export interface LeadershipChange extends TopicPartition {
  readonly leaderEpoch: number;
  readonly isLeader: boolean;
}

/** Switches replicas between leading, following and doing neither. Each call is harmless to repeat. */
export class ReplicaRoles {
  readonly #context: ReplicationContext;
  readonly #fetchers: ReplicaFetcherManager;
  readonly #following = new Map<Partition, InitialFetchState>();
  readonly #listeners: ((change: LeadershipChange) => void)[] = [];
  #unannounced: LeadershipChange[] = [];

  constructor(context: ReplicationContext, fetchers: ReplicaFetcherManager) {
    this.#context = context;
    this.#fetchers = fetchers;
  }

  makeLeaders(partitions: readonly Partition[]): void {
    this.#stopFollowing(partitions);
    for (const partition of partitions) {
      if (partition.leadership?.leaderEpoch === partition.leaderEpoch) {
        partition.refreshLeadership();
        continue;
      }
      unlessDirectoryFails(() => {
        partition.makeLeader();
        this.#noteChange(partition, true);
      });
      if (partition.state.replicas.length > 1) this.#fetchers.prepareWorkerFor(partition);
    }
  }

  /** A partition whose leader is not alive follows nobody. */
  makeFollowers(partitions: readonly Partition[]): void {
    const added = new Map<Partition, InitialFetchState>();
    for (const partition of partitions) {
      const { leader, leaderEpoch } = partition.state;
      const sourceBroker = this.#context.metadataCache.broker(leader);
      const current = this.#following.get(partition);
      const isSameSource = current?.sourceBroker.incarnationId === sourceBroker?.incarnationId;
      if (isSameSource && current?.leaderEpoch === leaderEpoch) continue;
      this.suspend([partition]);
      if (!sourceBroker) continue;
      const initial = { sourceBroker, leaderEpoch };
      this.#following.set(partition, initial);
      added.set(partition, initial);
    }
    this.#fetchers.addFetcherForPartitions(added);
  }

  /** Requests that wait on the partitions end with `errorCode`. */
  suspend(partitions: readonly Partition[], errorCode?: number): void {
    this.#stopFollowing(partitions);
    for (const partition of partitions) {
      if (partition.leadership) this.#noteChange(partition, false);
      partition.resign(errorCode);
    }
  }

  onLeadershipChange(listener: (change: LeadershipChange) => void): void {
    this.#listeners.push(listener);
  }

  /** Listeners hear of changes together, once every replica is in its new role. */
  announceChanges(): void {
    const changes = this.#unannounced;
    this.#unannounced = [];
    for (const change of changes) for (const listener of this.#listeners) listener(change);
  }

  #stopFollowing(partitions: readonly Partition[]): void {
    this.#fetchers.removeFetcherForPartitions(
      partitions.filter((partition) => this.#following.delete(partition)),
    );
  }

  #noteChange({ topic, partition, leaderEpoch }: Partition, isLeader: boolean): void {
    this.#unannounced.push({ topic, partition, leaderEpoch, isLeader });
  }
}

/** A push must be applied whole. The LogManager reports a failed directory by itself, straight afterwards. */
export function unlessDirectoryFails(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof KafkaError && error.code === ErrorCode.KAFKA_STORAGE_ERROR)) throw error;
  }
}
