import type { TransactionMarker } from '@odradek/protocol';
import type { LogConfig } from './config.ts';

export interface LogIdentity {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
}

/** It ends before `endOffset`. */
export interface OffsetRange {
  readonly startOffset: number;
  readonly endOffset: number;
}

/** How far compaction has taken a log from what was written. A copy of the log must allow for it. */
export interface CompactionState {
  /** Below it, each key occurs once and no record is aborted. */
  readonly cleanedOffset: number;
  /** Below it, tombstones and markers may be gone. */
  readonly horizonOffset: number;
  /** Rises whenever more of them go. It is not stored, and compares only with itself. */
  readonly dropCount: number;
}

export interface AppendResult {
  /** -1 for a duplicate whose offsets are no longer remembered. It then ends at or before `lastOffset`. */
  readonly baseOffset: number;
  readonly lastOffset: number;
  /** -1 unless the topic uses log-append time. */
  readonly logAppendTimeMs: number;
  /** The producer sent this batch before: nothing was appended, and the offsets are the original's. */
  readonly duplicate: boolean;
}

/** Taken before the coordinator is asked about a transaction. A later marker that may have ended it voids this. */
export interface VerificationGuard {
  readonly producerId: number;
  readonly logEndOffset: number;
  /** The producer takes a new epoch for each transaction (KIP-890). */
  readonly hasOwnEpoch?: boolean;
}

/** A batch that has been checked ahead of its append: in the form that the log stores, or why it is refused. */
export type Admission = Buffer | Error;

export interface AppendOptions {
  readonly admission?: Admission | undefined;
  /** A batch that opens a transaction is refused without one. */
  readonly guard?: VerificationGuard | undefined;
  /** A coordinator writes in a producer's name, without sequences. */
  readonly isFromCoordinator?: boolean;
}

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
  /** Its marker's. */
  readonly lastOffset: number;
}

/** As DescribeProducers gives it, with -1 for what a producer lacks. */
export interface ActiveProducer {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly lastSequence: number;
  readonly lastTimestamp: number;
  readonly coordinatorEpoch: number;
  readonly currentTxnStartOffset: number;
}

/** Both are -1 for an epoch that the log cannot place. */
export interface EpochEnd {
  readonly leaderEpoch: number;
  readonly endOffset: number;
}

export interface TimestampedOffset {
  readonly timestamp: number;
  readonly offset: number;
  readonly leaderEpoch: number;
}

/**
 * One replica of a partition. Methods throw KafkaError: KAFKA_STORAGE_ERROR once the directory has failed,
 * NOT_LEADER_OR_FOLLOWER once the log has been deleted, set aside or replaced, and CORRUPT_MESSAGE for damage.
 */
export interface Log extends LogIdentity {
  /** The entry of log.dirs that holds it. */
  readonly directory: string;
  /** Of two copies of a partition on one broker, the later has the greater. */
  readonly incarnation: number;
  readonly sizeBytes: number;
  readonly logStartOffset: number;
  /** Moves with each append, before the bytes are written. */
  readonly logEndOffset: number;
  /**
   * Everything below has been written (and synced, where flush.messages or `isSoleReplica` asks), and survives kill -9.
   * Nothing beyond it may be acknowledged, to a producer or to a leader.
   */
  readonly writtenEndOffset: number;
  /** What is assigned is clamped between the log's start and end. */
  highWatermark: number;
  /** Below it, every transaction has a marker below the high watermark. Never below the log's start. */
  readonly lastStableOffset: number;
  /** No other replica is sure to get what is written here. Setting it may take `writtenEndOffset` back. */
  isSoleReplica: boolean;
  /** What has been found not to be as it was written. Only a new copy of the log mends it. */
  readonly damagedRanges: readonly OffsetRange[];
  readonly compaction: CompactionState;
  readonly producerCount: number;
  /** When the open transaction that has been silent for longest last wrote. Infinity if none is open. */
  readonly oldestTransactionSeenMs: number;
  /** The last epoch assigned or appended. */
  readonly latestEpoch: number | undefined;
  /** The epoch of the last batch: `latestEpoch` may be one in which nothing was written. */
  readonly lastBatchEpoch: number | undefined;

  /** A recovered log is neither trimmed nor compacted until it has been configured. */
  configure(config: LogConfig): void;

  /** Validates one batch, checks its producer's sequence and stamps it in place. The log keeps the buffer. */
  appendAsLeader(batch: Buffer, leaderEpoch: number, options?: AppendOptions): AppendResult;
  /** INVALID_PRODUCER_EPOCH or TRANSACTION_COORDINATOR_FENCED if the log has seen a later epoch of either. */
  appendMarker(marker: TransactionMarker, leaderEpoch: number): AppendResult;
  /** Undefined if the transaction is open here already. `sequence` is that of the batch that waits, or -1. */
  guardTransaction(
    producerId: number,
    producerEpoch: number,
    sequence: number,
  ): VerificationGuard | undefined;
  /** Each buffer holds whole batches whose CRCs have been checked. Their offsets may leave gaps. */
  appendAsFollower(batches: Buffer | readonly Buffer[]): void;
  /** Appends are written together at the end of the turn. This writes them at once, where it can. */
  writeNow(): void;
  /** Resolves when `writtenEndOffset` has reached the present log end. Rejects if it never will. */
  whenWritten(): Promise<void>;
  /** Sets the one listener that is called each time `writtenEndOffset` rises. */
  onWritten(listener: (() => void) | undefined): void;

  /**
   * Whole batches, from the one that holds `fromOffset` to the last that ends before `upToOffset`.
   * They stop short of damage. Synchronous when the tail cache has them. Empty if the log is truncated meanwhile.
   * OFFSET_OUT_OF_RANGE for an offset outside the log.
   */
  read(
    fromOffset: number,
    upToOffset: number,
    maxBytes: number,
    atLeastOneBatch: boolean,
  ): Buffer[] | Promise<Buffer[]>;
  /** Those that a reader of this range must skip, by first offset. Ask in the turn in which the read ends. */
  abortedTransactions(fromOffset: number, upToOffset: number): AbortedTransaction[];
  activeProducers(): ActiveProducer[];
  /** The first record at or after a time. The caller compares it with the high watermark. */
  offsetForTimestamp(timestamp: number): Promise<TimestampedOffset | undefined>;
  offsetOfMaxTimestamp(): Promise<TimestampedOffset | undefined>;
  /** Where each segment starts, up to the last that was not written to after a time. From now on, also the log's end. */
  segmentBoundaries(untilMs: number): number[];

  /** A log that copies another from below that one's horizon inherits it. It is stored with the next checkpoint. */
  raiseHorizon(horizonOffset: number): void;
  /** So that a copy that is under way can get past the horizon. */
  keepTombstonesFor(durationMs: number): void;

  /** Notes that an epoch begins at the log end. */
  assignEpoch(leaderEpoch: number): void;
  endOffsetForEpoch(leaderEpoch: number): EpochEnd;
  epochForOffset(offset: number): number | undefined;

  /** Removes every batch that reaches `offset`, so the log may end before it. */
  truncateTo(offset: number): void;
  truncateFullyAndStartAt(offset: number): void;
  /** OFFSET_OUT_OF_RANGE beyond the high watermark. A lower offset than the present one changes nothing. */
  advanceLogStartOffset(offset: number): void;
  /** Resolves when the present log start offset would survive a crash. */
  whenStartOffsetStored(): Promise<void>;
}
