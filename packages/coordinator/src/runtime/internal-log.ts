import { type Clock, nextTurn } from '@odradek/platform';
import {
  batchLastOffset,
  batchSizeBytes,
  buildBatch,
  ErrorCode,
  isControlBatch,
  KafkaError,
  readRecords,
} from '@odradek/protocol';
import type { ReplicaManager } from '@odradek/replication';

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

export type Replay = (record: KeyedRecord) => void;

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
 * Every record in the local log goes through `replay` once, in order: at the load, or as it is appended. So a
 * coordinator's state always equals its log, and its decisions see the writes that are still replicating. In
 * return, no answer that rests on that state may leave before `whenCommitted` has vouched for it.
 *
 * Failures are in a coordinator's error codes, which tell clients whether to retry here or elsewhere.
 */
export class InternalLog {
  readonly partition: number;
  readonly #options: InternalLogOptions;
  #replay: Replay | undefined;
  #isClosed = false;

  constructor(options: InternalLogOptions, partition: number) {
    this.#options = options;
    this.partition = partition;
  }

  /** Replays the log to its end, past the high watermark: a new leader commits all that it has. */
  async load(replay: Replay): Promise<void> {
    let offset = this.#leader().log.logStartOffset;
    for (let { log } = this.#leader(); offset < log.logEndOffset; { log } = this.#leader()) {
      const chunks = await log.read(offset, log.logEndOffset, this.#options.loadBufferBytes, true);
      if (chunks.length === 0) break;
      for (const chunk of chunks) offset = await this.#replayBatches(chunk, offset, replay);
    }
    this.#replay = replay;
  }

  /** Appends and replays the records as one batch: all of them or, with a KafkaError, none. */
  append(records: readonly KeyedRecord[]): void {
    if (records.length === 0) return;
    const replay = this.#replay;
    if (!replay) throw new KafkaError(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    const timestamp = this.#options.clock.nowMs();
    try {
      this.#leader().append(buildBatch(records, { timestamp }), ACKS_ALL);
    } catch (error) {
      throw error instanceof KafkaError
        ? new KafkaError(toCoordinatorError(error.code), error.message)
        : error;
    }
    records.forEach(replay);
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

  #leader(): ReturnType<ReplicaManager['leaderPartition']> {
    if (this.#isClosed) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
    try {
      return this.#options.replicaManager.leaderPartition(this.#options.topic, this.partition);
    } catch (error) {
      throw error instanceof KafkaError ? new KafkaError(ErrorCode.NOT_COORDINATOR, error.message) : error;
    }
  }

  /** Returns the offset from which to read on. */
  async #replayBatches(batches: Buffer, fromOffset: number, replay: Replay): Promise<number> {
    let nextOffset = fromOffset;
    for (let position = 0, turnStart = 0; position < batches.length;) {
      if (position - turnStart > REPLAY_BYTES_PER_TURN) {
        await nextTurn(this.#options.clock);
        turnStart = position;
      }
      if (this.#isClosed) throw new KafkaError(ErrorCode.NOT_COORDINATOR);
      const batch = batches.subarray(position, position + batchSizeBytes(batches, position));
      for (const { offset, key, value } of isControlBatch(batch) ? [] : readRecords(batch)) {
        if (key && offset >= nextOffset) replay({ key, value });
      }
      nextOffset = batchLastOffset(batch) + 1;
      position += batch.length;
    }
    return nextOffset;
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
