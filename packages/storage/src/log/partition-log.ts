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
  totalBytes,
  type TransactionMarker,
} from '@odradek/protocol';
import { DEFAULT_LOG_CONFIG, type LogConfig } from '../config.ts';
import { clipRange, clipRanges, DamagedRangeError, describeRange, withRange } from '../damage.ts';
import type {
  AbortedTransaction,
  ActiveProducer,
  AppendOptions,
  AppendResult,
  CompactionState,
  EpochEnd,
  Log,
  OffsetRange,
  TimestampedOffset,
  VerificationGuard,
} from '../log.ts';
import { DamagedAbortedIndexError } from '../producers/aborted-index.ts';
import { leadingBatches } from '../segment/batches.ts';
import { assertAscending, prepareProducedBatch } from './admission.ts';
import { readFromDisk, requireInRange, withSegments } from './disk-reads.ts';
import { LogDurability } from './log-durability.ts';
import type { LogHome } from './log-home.ts';
import type { LogState } from './log-state.ts';
import { inBackground, LogTasks } from './log-tasks.ts';
import { LogWriter } from './log-writer.ts';
import { findByTimestamp, findMaxTimestamp } from './segment-reads.ts';
import { Tail } from './tail-cache.ts';
import { replayProducers, restartLog, truncateLog } from './truncation.ts';

/** The `Log`. What it has beyond that interface is for the manager, retention and the cleaner. */
export class PartitionLog implements Log {
  readonly topic: string;
  readonly topicId: string;
  readonly partition: number;
  readonly incarnation: number;
  readonly state: LogState;
  readonly tasks: LogTasks;
  readonly durability: LogDurability;
  readonly writer: LogWriter;
  readonly tail: Tail;
  dropCount = 0;
  readonly #home: LogHome;
  #config: LogConfig | undefined;
  #isSoleReplica = false;
  #keepTombstonesUntilMs = -Infinity;

  constructor(home: LogHome, state: LogState) {
    ({ topic: this.topic, topicId: this.topicId, partition: this.partition } = state.folder.identity);
    this.incarnation = state.folder.identity.incarnation;
    this.#home = home;
    this.state = state;
    this.tail = new Tail(home.tailCache);
    this.tasks = new LogTasks((error) => {
      if (error instanceof DamagedRangeError) this.noteDamage(error.range);
      return home.translateError(error);
    });
    this.durability = new LogDurability(state, this.tasks, this);
    this.writer = new LogWriter(this, home.clock, state.segments);
  }

  get directory(): string {
    return this.#home.path;
  }

  get isConfigured(): boolean {
    return this.#config !== undefined;
  }

  get config(): LogConfig {
    return this.#config ?? DEFAULT_LOG_CONFIG;
  }

  get sizeBytes(): number {
    return this.state.segments.sizeBytes + totalBytes(this.writer.pending);
  }

  get logStartOffset(): number {
    return this.state.marks.startOffset;
  }

  get logEndOffset(): number {
    return this.writer.endOffset;
  }

  get writtenEndOffset(): number {
    return this.writer.progress.offset;
  }

  get highWatermark(): number {
    return this.state.marks.highWatermark;
  }

  set highWatermark(offset: number) {
    const clamped = Math.max(this.logStartOffset, Math.min(offset, this.logEndOffset));
    if (clamped === this.highWatermark) return;
    this.state.marks.highWatermark = clamped;
    this.state.producers.noteHighWatermark(clamped);
    this.tail.noteHighWatermark(clamped);
    this.noteMarksChanged();
  }

  get lastStableOffset(): number {
    return Math.max(this.logStartOffset, this.state.producers.lastStableOffset(this.highWatermark));
  }

  get isSoleReplica(): boolean {
    return this.#isSoleReplica;
  }

  set isSoleReplica(isSole: boolean) {
    if (isSole === this.#isSoleReplica) return;
    this.#isSoleReplica = isSole;
    this.writer.setSyncsEveryWrite(isSole && this.#home.settings.syncsSoleReplica);
  }

  get damagedRanges(): readonly OffsetRange[] {
    return this.state.marks.damagedRanges;
  }

  get compaction(): CompactionState {
    const { cleaner, horizonOffset } = this.state.marks;
    return { cleanedOffset: cleaner.cleanedOffset, horizonOffset, dropCount: this.dropCount };
  }

  /** A copy that has yet to pass the horizon that it inherited must not move it. */
  get mayDropTombstones(): boolean {
    const isPastHorizon = this.logEndOffset >= this.state.marks.horizonOffset;
    return isPastHorizon && this.#home.clock.monotonicMs() >= this.#keepTombstonesUntilMs;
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

  configure(config: LogConfig): void {
    this.#config = config;
    this.writer.applyFlushSettings();
  }

  appendAsLeader(produced: Buffer, leaderEpoch: number, options?: AppendOptions): AppendResult {
    this.tasks.assertOpen();
    const nowMs = this.#home.clock.nowMs();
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
    const nowMs = this.#home.clock.nowMs();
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
    producers.noteOffer(producerId, { epoch: producerEpoch, sequence, seenMs: this.#home.clock.nowMs() });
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
    // Nobody reads a follower's tail, so it is not cached.
    this.tail.clear();
    const nowMs = this.#home.clock.nowMs();
    for (const batch of batches) this.#append(batch, nowMs);
  }

  writeNow(): void {
    this.writer.write();
  }

  async whenWritten(): Promise<void> {
    this.tasks.assertOpen();
    await this.writer.progress.whenReached(this.logEndOffset);
  }

  onWritten(listener: (() => void) | undefined): void {
    this.writer.progress.listener = listener;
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
      readFromDisk(this, this.#home, { fromOffset, upToOffset, maxBytes, atLeastOneBatch })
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
        this.#home.logger.warn(`${error.message}: making it anew`);
        replayProducers(this, this.#home.clock.nowMs());
        return search();
      }
    });
  }

  activeProducers(): ActiveProducer[] {
    return this.state.producers.describe();
  }

  offsetForTimestamp(timestamp: number): Promise<TimestampedOffset | undefined> {
    return withSegments(this, this.#home, this.logEndOffset, (segments) =>
      findByTimestamp(this.#home.inflater, segments, this.logStartOffset, timestamp),
    );
  }

  offsetOfMaxTimestamp(): Promise<TimestampedOffset | undefined> {
    return withSegments(this, this.#home, this.logEndOffset, (segments) =>
      findMaxTimestamp(this.#home.inflater, segments, this.logStartOffset),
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
    this.#keepTombstonesUntilMs = this.#home.clock.monotonicMs() + durationMs;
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
    this.#changeExtent(() => truncateLog(this, offset, this.#home.clock.nowMs()));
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

  whenStartOffsetStored(): Promise<void> {
    return this.#home.checkpoint();
  }

  noteDamage(found: OffsetRange): void {
    const { marks, folder } = this.state;
    const before = marks.damagedRanges;
    const range = clipRange(found, this.logStartOffset, this.logEndOffset);
    marks.damagedRanges = withRange(before, range);
    if (marks.damagedRanges === before || !this.tasks.isOpen) return;
    this.#home.logger.error(
      `Offsets ${describeRange(range)} of ${this.topic}-${this.partition} are damaged on broker ${this.#home.settings.brokerId}, in ${folder.path}`,
    );
    this.noteMarksChanged();
    this.#home.noteDamageChanged(this);
  }

  storeMarks(): Promise<void> {
    this.noteMarksChanged();
    return this.#home.checkpoint();
  }

  noteMarksChanged(): void {
    this.#home.noteMarksChanged(this);
  }

  noteWritten(sizeBytes: number): void {
    this.#home.noteWritten(this, sizeBytes);
  }

  flushSoon(): void {
    this.#home.flushSoon(this);
  }

  isAllWritten(): boolean {
    return this.writer.pending.length === 0;
  }

  async flushAll(): Promise<void> {
    await this.writer.drain();
    await this.durability.flush();
  }

  /** Every call fails from now on. Resolves when no file is open. */
  async close(reason: KafkaError): Promise<void> {
    this.tasks.close(reason);
    this.writer.close(reason);
    this.tail.clear();
    for (const segment of this.state.segments.all) segment.retire();
    await this.tasks.idle();
    for (const segment of this.state.segments.all) segment.retire();
  }

  /** Damage leaves the log with the offsets that it lay in. */
  #changeExtent(change: () => void): void {
    const before = this.damagedRanges;
    this.tasks.now(change);
    if (before.length > 0 && this.damagedRanges !== before) this.#home.noteDamageChanged(this);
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
