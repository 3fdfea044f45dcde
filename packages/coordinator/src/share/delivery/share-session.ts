import type { PartitionId } from '@odradek/metadata';
import { type Clock, deferred } from '@odradek/platform';
import {
  KafkaError,
  type RequestOf,
  ShareAcquireMode,
  type ShareFetchApi,
  totalBytes,
} from '@odradek/protocol';
import { LongPoll, type Partition } from '@odradek/replication';
import { sizeOf } from '../ranges.ts';
import type { Delivered, SharePartition } from './share-partition.ts';

/** A share coordinator that is down holds up a session's other partitions for no longer. */
const MAX_LEASE_WAIT_MS = 500;

export type ShareFetchRequest = RequestOf<typeof ShareFetchApi>;

/** The client of one request. */
export interface ShareClient {
  /** Asked at every read, so that a revoked permission stops a session and a fetch that waits. */
  readonly mayRead: (topic: string) => boolean;
  readonly connection: {
    readonly isClosed: boolean;
    onClose(listener: () => void): () => void;
    /** Notes the bytes of records that a fetch has read, and returns how many it may hold in all. */
    holdFetched(bytes: number): number;
  };
}

export interface SessionContext {
  readonly clock: Clock;
  /** Throws the KafkaError that the client should get. */
  readonly locate: (id: PartitionId, client: ShareClient) => Partition;
  readonly open: (groupId: string, partition: Partition) => SharePartition;
}

export interface FetchResult extends PartitionId {
  readonly delivered?: Delivered;
  readonly error?: KafkaError;
}

interface Entry extends PartitionId {
  sharePartition?: SharePartition | undefined;
}

export const partitionKey = ({ topicId, partition }: PartitionId): string => `${topicId}:${partition}`;

/** The partitions that one member fetches from this broker. */
export class ShareSession {
  /** What its next request must have. */
  epoch = 1;
  readonly groupId: string;
  readonly memberId: string;
  readonly #context: SessionContext;
  /** Those that were given records move to the back, so that a limit starves none. */
  readonly #entries = new Map<string, Entry>();
  #poll: LongPoll | undefined;

  constructor(context: SessionContext, groupId: string, memberId: string) {
    this.#context = context;
    this.groupId = groupId;
    this.memberId = memberId;
  }

  get size(): number {
    return this.#entries.size;
  }

  has(id: PartitionId): boolean {
    return this.#entries.has(partitionKey(id));
  }

  update(added: readonly PartitionId[], forgotten: readonly PartitionId[]): void {
    for (const { topicId, partition } of added) {
      const key = partitionKey({ topicId, partition });
      if (!this.#entries.has(key)) this.#entries.set(key, { topicId, partition });
    }
    for (const key of forgotten.map(partitionKey)) {
      this.#entries.get(key)?.sharePartition?.detach(this.#wake);
      this.#entries.delete(key);
    }
  }

  /** Gives the partitions that have records or an error. Records are acquired only as it answers. */
  async fetch(request: ShareFetchRequest, client: ShareClient): Promise<FetchResult[]> {
    const { clock } = this.#context;
    const arrivedAtMs = clock.monotonicMs();
    this.#poll?.finish();
    const poll = (this.#poll = new LongPoll(clock, this.size === 0 ? 0 : request.maxWaitMs));
    const isWanted = (): boolean => this.#poll === poll && !client.connection.isClosed;
    while (isWanted()) {
      const mayWait = request.minBytes > 1 && !poll.isOver;
      const availableBytes = mayWait ? await this.#availableBytes(request.minBytes, client) : Infinity;
      const isEnough = availableBytes >= request.minBytes;
      if (isEnough) await this.#renewLeases(arrivedAtMs);
      const results = isEnough ? await this.#acquire(request, client, arrivedAtMs, isWanted) : [];
      if (results.length > 0 || (poll.isOver && isEnough)) return results;
      await poll.wait(!isEnough && availableBytes > 0);
    }
    return [];
  }

  /** Makes the member's records available again. */
  async release(): Promise<void> {
    const entries = [...this.#entries.values()];
    await Promise.all(entries.flatMap(({ sharePartition }) => sharePartition?.release(this.memberId) ?? []));
  }

  close(): void {
    this.#poll?.finish();
    this.#poll = undefined;
    this.update([], [...this.#entries.values()]);
  }

  readonly #wake = (): void => this.#poll?.wake();

  /** An error must not wait, so it counts as enough. */
  async #availableBytes(wantedBytes: number, client: ShareClient): Promise<number> {
    let bytes = 0;
    try {
      for (const entry of this.#entries.values()) {
        if (entry.sharePartition?.closeReason) return Infinity;
        bytes += await this.#resolve(entry, client).availableBytes(wantedBytes - bytes);
        if (bytes >= wantedBytes) break;
      }
    } catch (error) {
      if (error instanceof KafkaError) return Infinity;
      throw error;
    }
    return bytes;
  }

  /** For all at once, or the partition with the nearest coordinator would win every fetch of a slow member. */
  async #renewLeases(arrivedAtMs: number): Promise<void> {
    const entries = [...this.#entries.values()];
    const renewals = entries.flatMap(({ sharePartition }) => sharePartition?.renewLease(arrivedAtMs) ?? []);
    if (renewals.length === 0) return;
    const timeout = deferred();
    const timer = this.#context.clock.schedule(MAX_LEASE_WAIT_MS, timeout.resolve);
    await Promise.race([Promise.all(renewals), timeout.promise]);
    timer.cancel();
  }

  async #acquire(
    { maxBytes, maxRecords, batchSize, shareAcquireMode }: ShareFetchRequest,
    client: ShareClient,
    arrivedAtMs: number,
    isWanted: () => boolean,
  ): Promise<FetchResult[]> {
    const results: FetchResult[] = [];
    const isStrict = shareAcquireMode === ShareAcquireMode.RECORD_LIMIT;
    let heldBytes = 0;
    let leftBytes = Math.min(maxBytes, client.connection.holdFetched(0));
    let leftRecords = maxRecords;
    for (const entry of this.#entries.values()) {
      const { topicId, partition } = entry;
      try {
        const sharePartition = this.#resolve(entry, client);
        if (leftRecords <= 0 || (leftBytes <= 0 && heldBytes > 0)) continue;
        const acquiring = sharePartition.acquire({
          memberId: this.memberId,
          maxRecords: leftRecords,
          maxBytes: Math.max(leftBytes, 0),
          isFirst: heldBytes === 0,
          isStrict,
          batchSize,
          arrivedAtMs,
          isWanted,
        });
        const delivered = acquiring && (await acquiring);
        if (!delivered) continue;
        results.push({ topicId, partition, delivered });
        heldBytes += totalBytes(delivered.records);
        leftBytes = Math.min(maxBytes, client.connection.holdFetched(heldBytes)) - heldBytes;
        for (const range of delivered.acquiredRecords) leftRecords -= sizeOf(range);
      } catch (error) {
        if (!(error instanceof KafkaError)) throw error;
        results.push({ topicId, partition, error });
      }
    }
    for (const result of results) if (result.delivered) this.#moveToBack(partitionKey(result));
    return results;
  }

  /** Throws KafkaError. */
  #resolve(entry: Entry, client: ShareClient): SharePartition {
    const closeReason = entry.sharePartition?.closeReason;
    if (closeReason) entry.sharePartition = undefined;
    const partition = this.#context.locate(entry, client);
    if (closeReason) throw closeReason;
    if (!entry.sharePartition) {
      entry.sharePartition = this.#context.open(this.groupId, partition);
      entry.sharePartition.attach(this.#wake);
    }
    return entry.sharePartition;
  }

  #moveToBack(key: string): void {
    const entry = this.#entries.get(key);
    if (entry && this.#entries.delete(key)) this.#entries.set(key, entry);
  }
}
