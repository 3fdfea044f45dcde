import { type Clock, nextTurn } from '@odradek/platform';
import {
  batchLastOffset,
  batchProducerId,
  batchSizeBytes,
  buildBatch,
  ErrorCode,
  isControlBatch,
  isTransactionalBatch,
  KafkaError,
  readMarker,
  readRecords,
  type TransactionMarker,
} from '@odradek/protocol';
import type { Partition, ReplicaManager } from '@odradek/replication';

/** A load lets other work in after replaying this much. */
const REPLAY_BYTES_PER_TURN = 128 * 1024;
/** Well within the default limit on a batch. */
const BULK_BATCH_BYTES = 256 * 1024;
const ACKS_ALL = -1;

export interface KeyedRecord {
  readonly key: Buffer;
  /** Null is a tombstone: compaction then forgets the key. */
  readonly value: Buffer | null;
}

/** The only way in which a coordinator's durable state changes. */
export interface Replayer {
  /** A record that belongs to a transaction comes with its producer's id. */
  replay(record: KeyedRecord, producerId?: number): void;
  replayMarker?(marker: TransactionMarker): void;
}

export interface TransactionalWrite {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly guard: ReturnType<Partition['guardTransaction']>;
}

export interface InternalLogOptions {
  readonly clock: Clock;
  readonly replicaManager: Pick<ReplicaManager, 'leaderPartition'>;
  readonly topic: string;
  readonly commitTimeoutMs: number;
  readonly loadBufferBytes: number;
}

/**
 * One partition of an internal topic, for as long as this broker leads it.
 *
 * Every record in the local log is replayed once, in order: at the load, or as it is appended. So a
 * coordinator's state always equals its log, and its decisions see the writes that are still replicating. In
 * return, no answer that rests on that state may leave before `whenCommitted` has vouched for it.
 *
 * Failures are in a coordinator's error codes, which tell clients whether to retry here or elsewhere.
 */
export class InternalLog {
  readonly partition: number;
  readonly #options: InternalLogOptions;
  #replayer: Replayer | undefined;
  #isClosed = false;

  constructor(options: InternalLogOptions, partition: number) {
    this.#options = options;
    this.partition = partition;
  }

  /** The coordinator's epoch. Throws NOT_COORDINATOR. */
  get leaderEpoch(): number {
    return this.#leader().leaderEpoch;
  }

  /** Throws NOT_COORDINATOR. */
  get endOffset(): number {
    return this.#leader().log.logEndOffset;
  }

  /**
   * Replays the log to its end, past the high watermark: a new leader commits all that it has. Markers may be
   * appended meanwhile, and are read like the rest. Returns the number of records.
   */
  async load(replayer: Replayer): Promise<number> {
    const progress = { offset: this.#leader().log.logStartOffset, recordCount: 0 };
    for (let { log } = this.#leader(); progress.offset < log.logEndOffset; { log } = this.#leader()) {
      const { logEndOffset } = log;
      let chunks: readonly Buffer[];
      try {
        chunks = await log.read(progress.offset, logEndOffset, this.#options.loadBufferBytes, true);
      } catch (error) {
        // A log that has moved to another directory has the same records there.
        if (this.#leader().log !== log) continue;
        throw error;
      }
      if (chunks.length === 0) progress.offset = logEndOffset;
      for (const chunk of chunks) await this.#replayBatches(chunk, progress, replayer);
    }
    this.#replayer = replayer;
    return progress.recordCount;
  }

  /** Appends and replays the records as one batch: all of them or, with a KafkaError, none. */
  append(records: readonly KeyedRecord[], transaction?: TransactionalWrite): void {
    if (records.length === 0) return;
    const replayer = this.#replayer;
    if (!replayer) throw new KafkaError(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    const timestamp = this.#options.clock.nowMs();
    try {
      if (transaction) {
        const { producerId, producerEpoch, guard } = transaction;
        const batch = buildBatch(records, { timestamp, producerId, producerEpoch, isTransactional: true });
        this.#leader().appendAsCoordinator(batch, guard);
      } else {
        this.#leader().append(buildBatch(records, { timestamp }), ACKS_ALL);
      }
    } catch (error) {
      throw error instanceof KafkaError
        ? new KafkaError(toCoordinatorError(error.code), error.message)
        : error;
    }
    for (const record of records) replayer.replay(record, transaction?.producerId);
  }

  /** With a guard, the transaction is not open here yet, and must be verified before the append. */
  beginTransactionalWrite(producerId: number, producerEpoch: number): TransactionalWrite {
    return { producerId, producerEpoch, guard: this.#leader().guardTransaction(producerId, producerEpoch) };
  }

  /** Markers are the only records that others append. Until the load is over, it is left to find them. */
  onMarkerAppended(marker: TransactionMarker): void {
    this.#replayer?.replayMarker?.(marker);
  }

  /** For records that may be too many for one batch, and of which any first part makes sense by itself. */
  appendInBulk(records: readonly KeyedRecord[]): void {
    let batch: KeyedRecord[] = [];
    let bytes = 0;
    for (const record of records) {
      batch.push(record);
      bytes += record.key.length + (record.value?.length ?? 0);
      if (bytes < BULK_BATCH_BYTES) continue;
      this.append(batch);
      [batch, bytes] = [[], 0];
    }
    this.append(batch);
  }

  /** Resolves once all that has been replayed so far would survive this broker. */
  async whenCommitted(): Promise<void> {
    const leader = this.#leader();
    const { logEndOffset } = leader.log;
    if (leader.highWatermark >= logEndOffset) return;
    const errorCode = await leader.awaitCommitted(logEndOffset, this.#options.commitTimeoutMs);
    if (errorCode !== ErrorCode.NONE) throw new KafkaError(toCoordinatorError(errorCode));
  }

  /** Final: if the leadership returns, the log may have changed, and is loaded anew. */
  close(): void {
    this.#isClosed = true;
  }

  #leader(): Partition {
    if (this.#isClosed) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
    try {
      return this.#options.replicaManager.leaderPartition(this.#options.topic, this.partition);
    } catch (error) {
      throw error instanceof KafkaError ? new KafkaError(ErrorCode.NOT_COORDINATOR, error.message) : error;
    }
  }

  async #replayBatches(
    batches: Buffer,
    progress: { offset: number; recordCount: number },
    replayer: Replayer,
  ): Promise<void> {
    for (let position = 0, turnStart = 0; position < batches.length;) {
      if (position - turnStart > REPLAY_BYTES_PER_TURN) {
        await nextTurn(this.#options.clock);
        turnStart = position;
      }
      if (this.#isClosed) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
      const batch = batches.subarray(position, position + batchSizeBytes(batches, position));
      const marker = readMarker(batch);
      if (marker) replayer.replayMarker?.(marker);
      const producerId = isTransactionalBatch(batch) ? batchProducerId(batch) : undefined;
      for (const { offset, key, value } of isControlBatch(batch) ? [] : readRecords(batch)) {
        if (!key || offset < progress.offset) continue;
        replayer.replay({ key, value }, producerId);
        progress.recordCount += 1;
      }
      progress.offset = batchLastOffset(batch) + 1;
      position += batch.length;
    }
  }
}

function toCoordinatorError(errorCode: number): number {
  switch (errorCode) {
    case ErrorCode.UNKNOWN_TOPIC_OR_PARTITION:
    case ErrorCode.NOT_ENOUGH_REPLICAS:
    case ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND:
    case ErrorCode.REQUEST_TIMED_OUT:
      return ErrorCode.COORDINATOR_NOT_AVAILABLE;
    case ErrorCode.NOT_LEADER_OR_FOLLOWER:
    case ErrorCode.KAFKA_STORAGE_ERROR:
      return ErrorCode.NOT_COORDINATOR;
    case ErrorCode.RECORD_LIST_TOO_LARGE:
      return ErrorCode.MESSAGE_TOO_LARGE;
    default:
      return errorCode;
  }
}
