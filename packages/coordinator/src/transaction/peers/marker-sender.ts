import { isAssignmentUnreadable, type MetadataCache, type TopicPartition } from '@odradek/metadata';
import { type Clock, deferred, type Timer } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { MARKER_COMMIT_TIMEOUT_MS, type MarkerWriter } from './marker-writer.ts';
import type { PeerLinks } from './peer-links.ts';
import { type AddressedMarker, type CoordinatorMarker, WriteMarkers } from './peer-messages.ts';

export const MAX_MARKERS_PER_REQUEST = 1000;
/** More than one, so that a partition which cannot commit does not hold up a broker's others. */
export const MAX_REQUESTS_PER_BROKER = 64;
/** A change of metadata retries at once. */
export const MARKER_RETRY_MS = 50;
const REQUEST_TIMEOUT_MS = MARKER_COMMIT_TIMEOUT_MS + 1000;

/**
 * A partition that has seen a later epoch of the producer has nothing of this one open. All else is retried, even
 * TRANSACTION_COORDINATOR_FENCED: a coordinator that has been replaced soon hears of it, and cancels.
 */
const DELIVERED: readonly number[] = [ErrorCode.NONE, ErrorCode.INVALID_PRODUCER_EPOCH];

export interface MarkerSenderOptions {
  readonly clock: Clock;
  readonly brokerId: number;
  readonly metadataCache: MetadataCache;
  readonly links: Pick<PeerLinks, 'request'>;
  readonly markerWriter: Pick<MarkerWriter, 'write'>;
}

/** One transaction's markers. */
interface Job {
  readonly marker: CoordinatorMarker;
  readonly resolve: () => void;
  readonly reject: (error: Error) => void;
  pendingCount: number;
}

interface Delivery extends TopicPartition {
  readonly job: Job;
}

type Batch = (Delivery & { readonly leaderEpoch: number })[];

/**
 * Carries markers to their partitions' leaders until each is committed. Those of one turn share a request per
 * broker. It holds one entry for each partition of a decided transaction, and no more however often it retries.
 */
export class MarkerSender {
  readonly #options: MarkerSenderOptions;
  readonly #jobs = new Set<Job>();
  readonly #requestCounts = new Map<number, number>();
  #ready: Delivery[] = [];
  #failed: Delivery[] = [];
  #retryTimer: Timer | undefined;
  #nextSequence = 0;

  constructor(options: MarkerSenderOptions) {
    this.#options = options;
  }

  get pendingCount(): number {
    return [...this.#jobs].reduce((sum, { pendingCount }) => sum + pendingCount, 0);
  }

  /** Resolves when every partition has the marker or has been deleted. Rejects only if it is cancelled. */
  async send(marker: CoordinatorMarker, partitions: readonly TopicPartition[]): Promise<void> {
    if (partitions.length === 0) return;
    const { promise, resolve, reject } = deferred();
    const job = { marker, resolve, reject, pendingCount: partitions.length };
    this.#jobs.add(job);
    this.#enqueue(partitions.map(({ topic, partition }) => ({ topic, partition, job })));
    await promise;
  }

  /** For when this broker no longer leads that partition of __transaction_state. */
  cancel(coordinatorPartition: number): void {
    for (const job of this.#jobs) {
      if (job.marker.coordinatorPartition !== coordinatorPartition) continue;
      this.#jobs.delete(job);
      job.reject(new KafkaError(ErrorCode.NOT_COORDINATOR));
    }
  }

  retry(): void {
    this.#retryTimer?.cancel();
    this.#retryTimer = undefined;
    this.#enqueue(this.#failed);
    this.#failed = [];
  }

  #enqueue(deliveries: readonly Delivery[]): void {
    if (this.#ready.length === 0 && deliveries.length > 0) this.#options.clock.defer(() => this.#flush());
    for (const delivery of deliveries) this.#ready.push(delivery);
  }

  #flush(): void {
    const deliveries = this.#ready.filter(({ job }) => this.#jobs.has(job));
    this.#ready = [];
    const byLeader = new Map<number, Batch>();
    for (const delivery of deliveries) {
      const topic = this.#options.metadataCache.topic(delivery.topic);
      // Nobody knows how many partitions such a topic has. They all wait, as its first does.
      const state = topic?.partitions[isAssignmentUnreadable(topic) ? 0 : delivery.partition];
      if (!state) {
        this.#settle(delivery);
        continue;
      }
      const batch = byLeader.get(state.leader) ?? [];
      byLeader.set(state.leader, batch);
      const { partition, job } = delivery;
      batch.push({ topic: delivery.topic, partition, job, leaderEpoch: state.leaderEpoch });
    }
    for (const [leader, batch] of byLeader) {
      while (batch.length > 0) void this.#deliver(leader, batch.splice(0, MAX_MARKERS_PER_REQUEST));
    }
  }

  async #deliver(leader: number, batch: Batch): Promise<void> {
    const markers = batch.map(({ job, ...address }) => ({ marker: job.marker, ...address }));
    const errorCodes = await this.#request(leader, markers);
    batch.forEach((delivery, index) => {
      if (DELIVERED.includes(errorCodes?.[index] ?? ErrorCode.NETWORK_EXCEPTION)) this.#settle(delivery);
      else if (this.#jobs.has(delivery.job)) this.#failed.push(delivery);
    });
    if (this.#failed.length > 0)
      this.#retryTimer ??= this.#options.clock.schedule(MARKER_RETRY_MS, () => this.retry());
  }

  /** Undefined if there is no such broker, it has too much to answer, or it does not. */
  async #request(leader: number, markers: AddressedMarker[]): Promise<readonly number[] | undefined> {
    const { brokerId, links, markerWriter } = this.#options;
    const count = (): number => this.#requestCounts.get(leader) ?? 0;
    if (count() >= MAX_REQUESTS_PER_BROKER) return undefined;
    this.#requestCounts.set(leader, count() + 1);
    try {
      if (leader === brokerId) return await markerWriter.write(markers);
      return await links.request(
        leader,
        WriteMarkers,
        { sequence: this.#nextSequence++, markers },
        REQUEST_TIMEOUT_MS,
      );
    } finally {
      this.#requestCounts.set(leader, count() - 1);
    }
  }

  #settle({ job }: Delivery): void {
    job.pendingCount -= 1;
    if (job.pendingCount === 0 && this.#jobs.delete(job)) job.resolve();
  }
}
