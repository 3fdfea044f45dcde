import type { ClusterImage, PartitionState, TopicImage } from '@odradek/metadata';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { ReplicationContext } from './context.ts';
import type { HostedReplicas } from './hosted-replicas.ts';
import type { Partition } from './partition/partition.ts';
import type { LeadershipChange } from './replica-roles.ts';

const REVIEW_INTERVAL_MS = 100;

/** The broker's right to serve clients: its ZooKeeper session, or else leases from other brokers. */
export interface ServingLease {
  /** If so, it covers everything. */
  readonly hasSession: boolean;
  coversMetadata(image: ClusterImage): boolean;
  coversPartition(image: ClusterImage, topic: TopicImage, state: PartitionState): boolean;
  onChange(listener: () => void): void;
}

/**
 * Keeps clients from a leader that may have been replaced. Such a leader is muted and does not resign: it may
 * serve again in the same epoch, and must then remember the ISR changes that it has proposed. To coordinators,
 * a muted leader is none.
 */
export class ServingGate {
  readonly #context: ReplicationContext;
  readonly #replicas: HostedReplicas;
  readonly #servingLease: ServingLease;
  readonly #muted = new Set<Partition>();
  readonly #listeners: ((change: LeadershipChange) => void)[] = [];
  #isReviewDue = false;

  constructor(context: ReplicationContext, replicas: HostedReplicas, servingLease: ServingLease) {
    this.#context = context;
    this.#replicas = replicas;
    this.#servingLease = servingLease;
    servingLease.onChange(() =>
      this.#review(servingLease.hasSession ? [...this.#muted] : replicas.partitions()),
    );
  }

  /** Throws the KafkaError that sends a client to another broker. */
  admit(topic: string, index: number): void {
    if (this.#muted.size === 0 && this.#servingLease.hasSession) return;
    const partition = this.#replicas.find(topic, index);
    const isOpen = partition?.leadership
      ? !this.#muted.has(partition) && this.#muteUnlessCovered(partition)
      : this.#servingLease.coversMetadata(this.#context.metadataCache);
    if (isOpen) return;
    throw new KafkaError(
      ErrorCode.NOT_LEADER_OR_FOLLOWER,
      `Without ZooKeeper, this broker cannot tell who leads ${topic}-${index}`,
    );
  }

  onLeadershipChange(listener: (change: LeadershipChange) => void): void {
    this.#listeners.push(listener);
  }

  /** Passes a change of role on to the listeners, unless it makes a leader that is muted. */
  announce(change: LeadershipChange): void {
    const partition = this.#muted.size > 0 && this.#replicas.find(change.topic, change.partition);
    if (partition && !partition.leadership) this.#muted.delete(partition);
    if (change.isLeader && partition && this.#muted.has(partition)) return;
    for (const listener of this.#listeners) listener(change);
  }

  #review(partitions: readonly Partition[]): void {
    for (const partition of partitions) {
      if (!partition.leadership) this.#muted.delete(partition);
      else if (!this.#muted.has(partition)) this.#muteUnlessCovered(partition);
      else if (this.#isCovered(partition)) {
        this.#muted.delete(partition);
        queueMicrotask(() => this.#announceRole(partition, partition.leadership !== undefined));
      }
    }
  }

  /** Returns whether it is covered. */
  #muteUnlessCovered(partition: Partition): boolean {
    if (this.#isCovered(partition)) return true;
    this.#muted.add(partition);
    // The caller may be a coordinator in the middle of a step, and unmuting keeps its place behind this.
    queueMicrotask(() => {
      partition.dismissRequests(ErrorCode.NOT_LEADER_OR_FOLLOWER);
      this.#announceRole(partition, false);
    });
    this.#scheduleReview();
    return false;
  }

  /** A lease that a request found expired may be renewed without having been seen to change. */
  #scheduleReview(): void {
    if (this.#isReviewDue) return;
    this.#isReviewDue = true;
    this.#context.platform.clock.schedule(REVIEW_INTERVAL_MS, () => {
      this.#isReviewDue = false;
      this.#review([...this.#muted]);
      if (this.#muted.size > 0) this.#scheduleReview();
    });
  }

  #isCovered({ topicId, state }: Partition): boolean {
    const { metadataCache } = this.#context;
    const topic = metadataCache.topicById(topicId);
    return topic !== undefined && this.#servingLease.coversPartition(metadataCache, topic, state);
  }

  #announceRole({ topic, partition, leaderEpoch }: Partition, isLeader: boolean): void {
    this.announce({ topic, partition, leaderEpoch, isLeader });
  }
}
