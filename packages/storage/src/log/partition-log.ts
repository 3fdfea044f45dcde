import {
  batchBaseOffset,
  batchLastOffset,
  batchLeaderEpoch,
  batchMaxTimestamp,
  batchRecordCount,
  buildEmptyBatch,
  buildMarkerBatch,
  ErrorCode,
  KafkaError,
  stampBatch,
  type TransactionMarker,
} from '@odradek/protocol';
import { clipRanges } from '../damage.ts';
import type {
  AbortedTransaction,
  ActiveProducer,
  AppendOptions,
  AppendResult,
  CompactionState,
  EpochEnd,
  Log,
  TimestampedOffset,
  VerificationGuard,
} from '../log.ts';
import { DamagedAbortedIndexError } from '../producers/aborted-index.ts';
import { leadingBatches } from '../segment/batches.ts';
import { pathOf } from '../segment/file-pool.ts';
import type { Segment } from '../segment/segment.ts';
import { assertAscending, prepareProducedBatch } from './admission.ts';
import { LocalLog } from './local-log.ts';
import {
  findByTimestamp,
  findMaxTimestamp,
  readFromDisk,
  requireInRange,
  withSegments,
} from './log-reads.ts';
import { inBackground } from './log-tasks.ts';
import { replayProducers, restartLog, truncateLog } from './truncation.ts';

/** The `Log`: it decides what may be appended, with each producer's state. Kafka calls it UnifiedLog. */
export class PartitionLog extends LocalLog implements Log {
  #keepTombstonesUntilMs = -Infinity;

  get lastStableOffset(): number {
    return Math.max(this.logStartOffset, this.state.producers.lastStableOffset(this.highWatermark));
  }

  get compaction(): CompactionState {
    const { cleaner, horizonOffset } = this.state.marks;
    return { cleanedOffset: cleaner.cleanedOffset, horizonOffset, dropCount: this.dropCount };
  }

  /** A copy that has yet to pass the horizon that it inherited must not move it. */
  get mayDropTombstones(): boolean {
    const isPastHorizon = this.logEndOffset >= this.state.marks.horizonOffset;
    return isPastHorizon && this.context.clock.monotonicMs() >= this.#keepTombstonesUntilMs;
  }

  get producerCount(): number {
    return this.state.producers.size;
  }

  get oldestTransactionSeenMs(): number {
    return this.state.producers.oldestTransactionSeenMs;
  }

  get latestEpoch(): number | undefined {
    return this.state.epochs.latest;
  }

  get lastBatchEpoch(): number | undefined {
    return this.state.epochs.epochAt(this.logEndOffset - 1);
  }

  appendAsLeader(produced: Buffer, leaderEpoch: number, options?: AppendOptions): AppendResult {
    this.tasks.assertOpen();
    const nowMs = this.context.clock.nowMs();
    const batch =
      options?.admission ??
      prepareProducedBatch(produced, this.config, nowMs, options?.isFromCoordinator ?? false);
    if (batch instanceof Error) throw batch;
    const baseOffset = this.logEndOffset;
    const original = this.state.producers.check(batch, baseOffset === 0, options?.guard);
    if (!original) this.#appendAtEnd(batch, leaderEpoch, nowMs);
    const timestamp = original?.timestamp ?? batchMaxTimestamp(batch);
    return {
      baseOffset: original?.baseOffset ?? baseOffset,
      lastOffset: original?.lastOffset ?? batchLastOffset(batch),
      logAppendTimeMs: this.config.timestampType === 'LogAppendTime' ? timestamp : -1,
      duplicate: original !== undefined,
    };
  }

  appendMarker(marker: TransactionMarker, leaderEpoch: number): AppendResult {
    this.tasks.assertOpen();
    this.state.producers.checkMarker(marker);
    const nowMs = this.context.clock.nowMs();
    const offset = this.logEndOffset;
    this.#appendAtEnd(buildMarkerBatch(marker, nowMs), leaderEpoch, nowMs);
    this.state.producers.noteMarkerVersion(marker);
    return { baseOffset: offset, lastOffset: offset, logAppendTimeMs: -1, duplicate: false };
  }

  guardTransaction(
    producerId: number,
    producerEpoch: number,
    sequence: number,
  ): VerificationGuard | undefined {
    const { producers } = this.state;
    if (producers.hasOpenTransaction(producerId, producerEpoch)) return undefined;
    producers.noteOffer(producerId, { epoch: producerEpoch, sequence, seenMs: this.context.clock.nowMs() });
    return { producerId, logEndOffset: this.logEndOffset };
  }

  appendAsFollower(buffers: Buffer | readonly Buffer[]): void {
    this.tasks.assertOpen();
    const batches = Buffer.isBuffer(buffers) ? leadingBatches(buffers) : buffers.flatMap(leadingBatches);
    let [first] = batches;
    if (!first) return;
    // A source that has given up some records may have one empty batch where this log has several.
    const [endOffset, lastOffset] = [this.logEndOffset, batchLastOffset(first)];
    if (batchBaseOffset(first) < endOffset && lastOffset >= endOffset && batchRecordCount(first) === 0) {
      batches[0] = first = buildEmptyBatch(endOffset, lastOffset, batchLeaderEpoch(first));
    }
    // A leader whose start offset lies inside a batch sends all of that batch.
    const straddlesStart =
      this.logStartOffset === endOffset && batchBaseOffset(first) < endOffset && lastOffset >= endOffset;
    assertAscending(batches, straddlesStart ? 0 : endOffset);
    if (straddlesStart) {
      const { horizonOffset } = this.state.marks;
      this.truncateFullyAndStartAt(batchBaseOffset(first));
      this.raiseHorizon(horizonOffset);
    }
    // Most followers have no readers, so their tails are not cached.
    this.tail.clear();
    const nowMs = this.context.clock.nowMs();
    for (const batch of batches) this.#append(batch, nowMs);
  }

  read(
    fromOffset: number,
    upToOffset: number,
    maxBytes: number,
    atLeastOneBatch: boolean,
  ): Buffer[] | Promise<Buffer[]> {
    requireInRange(this, fromOffset);
    if (fromOffset >= Math.min(upToOffset, this.logEndOffset)) return [];
    return (
      this.tail.read(fromOffset, upToOffset, maxBytes, atLeastOneBatch) ??
      readFromDisk(this, { fromOffset, upToOffset, maxBytes, atLeastOneBatch })
    );
  }

  abortedTransactions(fromOffset: number, upToOffset: number): AbortedTransaction[] {
    const { producers, marks } = this.state;
    // One that ends in the cleaned part has no records left. Without its marker, a reader would skip the next too.
    const from = Math.max(fromOffset, marks.cleaner.cleanedOffset);
    const search = (): AbortedTransaction[] => {
      if (!this.state.isReplayIncomplete || !producers.hasSeenTransactions) {
        return producers.aborted.overlapping(from, upToOffset);
      }
      throw new KafkaError(ErrorCode.CORRUPT_MESSAGE, 'Damage hides how some transactions ended');
    };
    return this.tasks.now(() => {
      try {
        return search();
      } catch (error) {
        if (!(error instanceof DamagedAbortedIndexError)) throw error;
        this.context.logger.warn(`${error.message}: making it anew`);
        replayProducers(this);
        return search();
      }
    });
  }

  activeProducers(): ActiveProducer[] {
    return this.state.producers.describe();
  }

  offsetForTimestamp(timestamp: number): Promise<TimestampedOffset | undefined> {
    return withSegments(this, this.logEndOffset, (segments) =>
      findByTimestamp(this.context.inflater, segments, this.logStartOffset, timestamp),
    );
  }

  /** Undefined while it has no file. A log gets its folder with its first write. */
  lastWrittenMs(segment: Segment): number | undefined {
    const { folder } = this.state;
    return folder.name === undefined ? undefined : folder.disk.status(pathOf(segment.handle))?.modifiedAtMs;
  }

  segmentBoundaries(untilMs: number): number[] {
    const { all, active } = this.state.segments;
    const starts = all.map(({ baseOffset }) => Math.max(baseOffset, this.logStartOffset));
    const nowMs = this.context.clock.nowMs();
    if (untilMs >= nowMs) return active.sizeBytes > 0 ? [...starts, this.logEndOffset] : starts;
    const last = this.tasks.now(() =>
      all.findLastIndex((segment) => (this.lastWrittenMs(segment) ?? nowMs) <= untilMs),
    );
    return starts.slice(0, last + 1);
  }

  offsetOfMaxTimestamp(): Promise<TimestampedOffset | undefined> {
    return withSegments(this, this.logEndOffset, (segments) =>
      findMaxTimestamp(this.context.inflater, segments, this.logStartOffset),
    );
  }

  raiseHorizon(horizonOffset: number): void {
    const { marks, folder } = this.state;
    if (horizonOffset <= marks.horizonOffset) return;
    marks.horizonOffset = horizonOffset;
    this.tasks.now(() => folder.writeHint('compacted', horizonOffset));
    this.noteMarksChanged();
  }

  keepTombstonesFor(durationMs: number): void {
    this.#keepTombstonesUntilMs = this.context.clock.monotonicMs() + durationMs;
  }

  assignEpoch(leaderEpoch: number): void {
    this.state.epochs.assign(leaderEpoch, this.logEndOffset);
  }

  endOffsetForEpoch(leaderEpoch: number): EpochEnd {
    return this.state.epochs.endOffsetFor(leaderEpoch, this.logEndOffset);
  }

  epochForOffset(offset: number): number | undefined {
    return this.state.epochs.epochAt(offset);
  }

  truncateTo(offset: number): void {
    this.#changeExtent(() => truncateLog(this, offset));
  }

  truncateFullyAndStartAt(offset: number): void {
    this.#changeExtent(() => restartLog(this, offset));
  }

  advanceLogStartOffset(offset: number): void {
    this.tasks.assertOpen();
    if (offset <= this.logStartOffset) return;
    if (offset > this.highWatermark) {
      const message = `Offset ${offset} is beyond the high watermark, ${this.highWatermark}`;
      throw new KafkaError(ErrorCode.OFFSET_OUT_OF_RANGE, message);
    }
    const { marks } = this.state;
    this.#changeExtent(() => {
      marks.startOffset = offset;
      marks.damagedRanges = clipRanges(marks.damagedRanges, offset, Infinity);
    });
    this.state.epochs.truncateFromStart(offset);
    inBackground(this.storeMarks());
  }

  /** Damage leaves the log with the offsets that it lay in. */
  #changeExtent(change: () => void): void {
    const before = this.damagedRanges;
    this.tasks.now(change);
    if (before.length > 0 && this.damagedRanges !== before) this.context.noteDamageChanged(this);
  }

  #appendAtEnd(batch: Buffer, leaderEpoch: number, nowMs: number): void {
    const baseOffset = this.logEndOffset;
    stampBatch(batch, baseOffset, leaderEpoch);
    this.#append(batch, nowMs);
    this.tail.add(batch, baseOffset);
  }

  #append(batch: Buffer, nowMs: number): void {
    this.state.epochs.assign(batchLeaderEpoch(batch), this.logEndOffset);
    this.state.producers.record(batch, nowMs);
    this.writer.append(batch);
  }
}
