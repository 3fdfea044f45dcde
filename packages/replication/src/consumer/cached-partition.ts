import {
  ErrorCode,
  type FetchApi,
  IsolationLevel,
  KafkaError,
  type RequestOf,
  totalBytes,
  ZERO_UUID,
} from '@odradek/protocol';
import type { AbortedTransaction, EpochEnd, Log } from '@odradek/storage';
import { endOffsetOf, NO_RECORDS, visibleEndOffset } from '../batches.ts';
import type { PartitionRead } from '../fetch-loop.ts';
import { findMismatch } from '../partition/divergence.ts';
import type { Partition, PartitionEvent, PartitionWatcher } from '../partition/partition.ts';
import type { ReplicaManager } from '../replica-manager.ts';
import { isOnItsWay, type Reader } from './read-replica.ts';

export type FetchRequest = RequestOf<typeof FetchApi>;
export type PartitionRequest = FetchRequest['topics'][number]['partitions'][number];

/** A fetch gives a topic's name, or from version 13 its id, and leaves the other empty. */
export type TopicReference = Pick<FetchRequest['topics'][number], 'topic' | 'topicId'>;

/** Asked at every read, so that a revoked permission stops a session and a fetch that waits. */
export type ReadPermission = (topic: TopicReference) => boolean;

export interface FetchedPartition extends TopicReference, PartitionRead {
  readonly partition: number;
  readonly errorCode: number;
  /** All three are -1 beside an error. */
  readonly highWatermark: number;
  readonly lastStableOffset: number;
  readonly logStartOffset: number;
  /** Those among the records, for a read_committed fetch that has any records. */
  readonly abortedTransactions?: readonly AbortedTransaction[];
  /** The reader's log differs from this one: where the epoch that they may share ends. */
  readonly divergingEpoch?: EpochEnd;
  /** The follower that the reader should ask instead. */
  readonly preferredReadReplica?: number;
}

/** One partition of a consumer's fetch session: what was last asked of it, and what was last answered. */
export class CachedPartition implements PartitionWatcher {
  readonly #reference: TopicReference;
  request: PartitionRequest;
  readonly #onChange: (cached: CachedPartition) => void;
  #partition: Partition | undefined;
  #sentHighWatermark = -1;
  #sentLogStartOffset = -1;

  constructor(
    { topic, topicId }: TopicReference,
    request: PartitionRequest,
    onChange: (cached: CachedPartition) => void,
  ) {
    this.#reference = { topic, topicId };
    this.request = request;
    this.#onChange = onChange;
  }

  /**
   * Whether reading it again could give nothing new until the partition or the request changes. The last stable
   * offset moves only when the high watermark or the log start does. On a follower it is never idle, so each fetch
   * finds out whether the follower is still fit to serve.
   */
  isIdle(isolationLevel: number): boolean {
    const log = this.#partition?.leadership?.log;
    return (
      log?.highWatermark === this.#sentHighWatermark &&
      log.logStartOffset === this.#sentLogStartOffset &&
      this.request.fetchOffset >= visibleEndOffset(log, isolationLevel)
    );
  }

  onPartitionEvent(event: PartitionEvent): void {
    if (event === 'leadership-changed') this.release();
    if (event !== 'appended') this.#onChange(this);
  }

  release(): void {
    this.#partition?.unwatch(this);
    this.#partition = undefined;
  }

  isDeniedBy(mayRead: ReadPermission): boolean {
    return !mayRead(this.#reference);
  }

  deny(): FetchedPartition {
    this.release();
    return this.#failure(new KafkaError(ErrorCode.TOPIC_AUTHORIZATION_FAILED));
  }

  /** Synchronous unless the records must come from disk. Errors are part of the result. */
  read(
    replicas: ReplicaManager,
    maxBytes: number,
    isFirst: boolean,
    reader: Reader,
  ): FetchedPartition | Promise<FetchedPartition> {
    try {
      const { partition: index, currentLeaderEpoch } = this.request;
      const { topic, topicId } = this.#reference;
      const name = topic === '' && topicId !== ZERO_UUID ? replicas.topicName(topicId) : topic;
      const partition = replicas.readablePartition(name, index, currentLeaderEpoch, reader.rack !== '');
      if (partition !== this.#partition) {
        this.release();
        partition.watch(this);
        this.#partition = partition;
      }
      const readReplica = replicas.preferredReadReplica(partition, reader, this.request.fetchOffset);
      return this.#readLog(partition, maxBytes, isFirst, reader.isolationLevel, readReplica);
    } catch (error) {
      return this.#failure(error);
    }
  }

  /** Returns whether the result tells the consumer anything that it has not been told. */
  markSent({
    isUrgent,
    records,
    highWatermark,
    logStartOffset,
    preferredReadReplica,
  }: FetchedPartition): boolean {
    const hasMoved = highWatermark !== this.#sentHighWatermark || logStartOffset !== this.#sentLogStartOffset;
    // An error, a divergence or a redirection is repeated until the consumer acts on it.
    this.#sentHighWatermark = isUrgent ? -1 : highWatermark;
    this.#sentLogStartOffset = logStartOffset;
    if (this.#partition) {
      const { hostedTopic, leadership } = this.#partition;
      const sizeBytes = totalBytes(records);
      hostedTopic.bytesOut += sizeBytes;
      if (!leadership) hostedTopic.followerBytesOut += sizeBytes;
      if (preferredReadReplica !== undefined) hostedTopic.readRedirects++;
    }
    return hasMoved || records.length > 0 || isUrgent;
  }

  #readLog(
    partition: Partition,
    maxBytes: number,
    isFirst: boolean,
    isolationLevel: number,
    preferredReadReplica: number | undefined,
  ): FetchedPartition | Promise<FetchedPartition> {
    const { log } = partition;
    const { highWatermark, lastStableOffset, logStartOffset } = log;
    const { fetchOffset, lastFetchedEpoch } = this.request;
    const upToOffset = visibleEndOffset(log, isolationLevel);
    const result = (records: readonly Buffer[]): FetchedPartition => ({
      topic: this.#reference.topic,
      topicId: this.#reference.topicId,
      partition: partition.partition,
      errorCode: ErrorCode.NONE,
      highWatermark,
      lastStableOffset,
      logStartOffset,
      records,
      visibleEndOffset: upToOffset,
      isUrgent: false,
    });
    const mismatch = findMismatch(log, fetchOffset, lastFetchedEpoch);
    if (isOnItsWay(partition, fetchOffset)) throw new KafkaError(ErrorCode.OFFSET_NOT_AVAILABLE);
    if (mismatch?.kind === 'out-of-range') throw new KafkaError(ErrorCode.OFFSET_OUT_OF_RANGE);
    if (mismatch) return { ...result(NO_RECORDS), divergingEpoch: mismatch, isUrgent: true };
    if (preferredReadReplica !== undefined)
      return { ...result(NO_RECORDS), preferredReadReplica, isUrgent: true };
    if (fetchOffset >= upToOffset || (maxBytes <= 0 && !isFirst)) return result(NO_RECORDS);
    const read = log.read(fetchOffset, upToOffset, Math.max(maxBytes, 0), isFirst);
    const finish =
      isolationLevel === IsolationLevel.READ_COMMITTED
        ? (records: readonly Buffer[]) => this.#withAborted(log, fetchOffset, result(records))
        : result;
    return read instanceof Promise
      ? read.then(finish, (error: unknown) => this.#failure(error))
      : finish(read);
  }

  #withAborted(log: Log, fetchOffset: number, fetched: FetchedPartition): FetchedPartition {
    const endOffset = endOffsetOf(fetched.records);
    if (endOffset === undefined) return fetched;
    try {
      // Records that were deleted while they were being read may have left the index too.
      if (fetchOffset < log.logStartOffset) throw new KafkaError(ErrorCode.OFFSET_OUT_OF_RANGE);
      return { abortedTransactions: log.abortedTransactions(fetchOffset, endOffset), ...fetched };
    } catch (error) {
      return this.#failure(error);
    }
  }

  #failure(error: unknown): FetchedPartition {
    if (!(error instanceof KafkaError)) throw error;
    return {
      topic: this.#reference.topic,
      topicId: this.#reference.topicId,
      partition: this.request.partition,
      errorCode: this.#partition?.errorForReader(error.code) ?? error.code,
      highWatermark: -1,
      lastStableOffset: -1,
      logStartOffset: -1,
      records: NO_RECORDS,
      visibleEndOffset: -1,
      isUrgent: true,
    };
  }
}
