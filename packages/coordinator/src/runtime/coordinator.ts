import type { ImageChanges } from '@odradek/metadata';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { ReplicaManager } from '@odradek/replication';
import { CoordinatorLocator, type LocatorOptions } from './coordinator-locator.ts';
import { CoordinatorRuntime, type RuntimeOptions, type Shard } from './coordinator-runtime.ts';
import { InternalTopic, type InternalTopicOptions } from './internal-topic.ts';

export type CoordinatorReplicas = Pick<
  ReplicaManager,
  'onLeadershipChange' | 'leaderPartition' | 'highWatermarks'
>;

type Options<S extends Shard> = InternalTopicOptions &
  LocatorOptions &
  RuntimeOptions<S> & { readonly replicaManager: CoordinatorReplicas };

/** What all coordinators have in common: a key belongs to the leader of its partition of an internal topic. */
export abstract class Coordinator<S extends Shard> {
  protected readonly runtime: CoordinatorRuntime<S>;
  protected readonly locator: CoordinatorLocator;
  readonly #topic: InternalTopic;
  #isClosed = false;

  constructor(options: Options<S>) {
    this.#topic = new InternalTopic(options);
    this.locator = new CoordinatorLocator(options);
    this.runtime = new CoordinatorRuntime(options);
    options.replicaManager.onLeadershipChange(({ topic, partition, isLeader }) => {
      if (topic !== options.topic || this.#isClosed) return;
      if (isLeader) this.runtime.elect(partition);
      else this.runtime.resign(partition);
    });
  }

  /** The first use creates the topic. Throws COORDINATOR_NOT_AVAILABLE if that fails. */
  async partitionFor(key: string): Promise<number> {
    await this.#topic.ensureExists();
    const partition = this.locator.partitionOf(key);
    if (partition === undefined) throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    return partition;
  }

  /** The id of the broker that coordinates the key. Throws COORDINATOR_NOT_AVAILABLE if none does. */
  async findCoordinator(key: string): Promise<number> {
    const leader = await this.locator.leaderOf(await this.partitionFor(key));
    if (leader === undefined) throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    return leader;
  }

  /** Throws NOT_COORDINATOR, or COORDINATOR_LOAD_IN_PROGRESS once a short wait has not been enough. */
  async shardFor(key: string): Promise<S> {
    const partition = this.locator.partitionOf(key);
    if (partition === undefined) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
    return this.runtime.shard(partition);
  }

  /** To be called after the replica manager has acted on the same changes. */
  onMetadataChange(changes: ImageChanges): void {
    this.follow(changes);
    this.locator.onMetadataChange();
    this.#topic.onMetadataChange();
  }

  close(): void {
    this.#isClosed = true;
    this.#topic.close();
    this.runtime.close();
  }

  protected abstract follow(changes: ImageChanges): void;
}
