import { nextTurn, type Clock, type Logger } from '@odradek/platform';
import { batchBaseOffset, batchLastOffset, batchLeaderEpoch } from '@odradek/protocol';
import type { LogFolder } from '../directory/log-folder.ts';
import type { OffsetRange } from '../log.ts';
import { AbortedIndex } from '../producers/aborted-index.ts';
import { ProducerSnapshots } from '../producers/producer-snapshots.ts';
import { ProducerState } from '../producers/producer-state.ts';
import { LOG_SUFFIX, offsetsOf, SNAPSHOT_SUFFIX, TRANSACTION_INDEX_SUFFIX } from '../segment/file-names.ts';
import type { FilePool } from '../segment/file-pool.ts';
import { continues, SegmentList } from '../segment/segment-list.ts';
import { Segment } from '../segment/segment.ts';
import { tidyFolder } from './folder-tidying.ts';
import { LEADER_EPOCH_FILE, LeaderEpochs } from './leader-epochs.ts';
import { clampMarks, marksOfEmptyLog, startOfSegment, type LogMarks, type LogState } from './log-state.ts';

/** How much is scanned before other work gets a turn. */
const TURN_BYTES = 16 * 1024 * 1024;

export interface RecoveryTools {
  readonly clock: Clock;
  readonly logger: Logger;
  readonly pool: FilePool;
}

export interface RecoveredLog {
  readonly state: LogState;
  /** The intact bytes found beyond the recovery point. */
  readonly scannedBytes: number;
  /** What had been synced, and is not in the files. The ranges may overlap. */
  readonly damage: readonly OffsetRange[];
  readonly hasStoredEpochs: boolean;
}

export function emptyLogState(pool: FilePool, folder: LogFolder, marks: LogMarks): LogState {
  return {
    folder,
    marks,
    segments: new SegmentList(
      pool,
      folder,
      [new Segment(pool, folder, marks.startOffset)],
      marks.startOffset,
    ),
    epochs: new LeaderEpochs(),
    producers: new ProducerState(new AbortedIndex(folder, [])),
    snapshots: new ProducerSnapshots(folder, []),
  };
}

/**
 * Before the recovery point the files are compared with what they should hold, and what is missing is damage.
 * After it every batch is checked, and the log is cut at the first fault, as a crash may have torn it.
 */
export async function recoverLog(
  tools: RecoveryTools,
  folder: LogFolder,
  checkpointed: LogMarks | undefined,
  isCheckpointLost: boolean,
): Promise<RecoveredLog> {
  const names = await tidyFolder(tools.pool, folder);
  const found = offsetsOf(names, LOG_SUFFIX).map((baseOffset) => new Segment(tools.pool, folder, baseOffset));
  for (const segment of found) segment.adoptFiles();
  const marks = checkpointed ?? marksFromFolder(folder, found);
  // The file of epochs is written at a flush, so only a stored recovery point vouches for it.
  const epochsEndOffset = marks.recoveryPoint.offset;
  const last = found.at(-1);
  if (isCheckpointLost && last) {
    last.loadIndex(Infinity);
    marks.recoveryPoint = {
      offset: last.endOffset,
      segmentBaseOffset: last.baseOffset,
      position: last.sizeBytes,
    };
  }
  // Without the cleaned offset, a snapshot would list aborted transactions whose markers have gone.
  if (isCheckpointLost && marks.horizonOffset > 0)
    new ProducerSnapshots(folder, offsetsOf(names, SNAPSHOT_SUFFIX)).removeAbove(-1);
  return new Recovery(tools, folder, marks, names).run(found, epochsEndOffset);
}

/** Unless the log was trimmed, a first segment that starts late means that the ones before are lost. */
function marksFromFolder(folder: LogFolder, found: readonly Segment[]): LogMarks {
  const startOffset = Math.min(folder.readHint('trimmed'), found[0]?.baseOffset ?? Infinity);
  const marks = marksOfEmptyLog(Number.isFinite(startOffset) ? startOffset : 0);
  // The active segment is never compacted.
  return { ...marks, horizonOffset: Math.min(folder.readHint('compacted'), found.at(-1)?.baseOffset ?? 0) };
}

class Recovery {
  readonly #tools: RecoveryTools;
  readonly #folder: LogFolder;
  readonly #marks: LogMarks;
  readonly #producers: ProducerState;
  readonly #snapshots: ProducerSnapshots;
  readonly #damage: OffsetRange[] = [];
  readonly #noteDamage = (range: OffsetRange | undefined): void => {
    if (range && range.endOffset > this.#marks.startOffset) this.#damage.push(range);
  };
  #epochs = new LeaderEpochs();
  #hasStoredEpochs = false;
  #scannedBytes = 0;
  #bytesThisTurn = 0;

  constructor(tools: RecoveryTools, folder: LogFolder, marks: LogMarks, names: readonly string[]) {
    this.#tools = tools;
    this.#folder = folder;
    this.#marks = marks;
    this.#producers = new ProducerState(new AbortedIndex(folder, offsetsOf(names, TRANSACTION_INDEX_SUFFIX)));
    this.#snapshots = new ProducerSnapshots(folder, offsetsOf(names, SNAPSHOT_SUFFIX));
  }

  async run(found: readonly Segment[], epochsEndOffset: number): Promise<RecoveredLog> {
    const [folder, marks, { pool }] = [this.#folder, this.#marks, this.#tools];
    this.#allowForSwap(found);
    const synced = await this.#loadSynced(found);
    const syncedList = new SegmentList(pool, folder, synced, marks.recoveryPoint.offset);
    await this.#recheckDamage(syncedList);
    const isReplayIncomplete = await this.#replay(syncedList, epochsEndOffset);
    const later = found.filter(({ baseOffset }) => baseOffset > syncedList.active.baseOffset);
    const kept = await this.#checkTail([syncedList.active, ...later]);

    const all = [...synced.slice(0, -1), ...kept];
    const segments = new SegmentList(pool, folder, all, (kept.at(-1) as Segment).endOffset);
    for (const segment of all) segment.closeFiles();
    clampMarks(marks, segments.endOffset);
    this.#producers.noteHighWatermark(marks.highWatermark);
    const [epochs, producers, snapshots] = [this.#epochs, this.#producers, this.#snapshots];
    return {
      state: { folder, marks, segments, epochs, producers, snapshots, isReplayIncomplete },
      scannedBytes: this.#scannedBytes,
      damage: this.#damage,
      hasStoredEpochs: this.#hasStoredEpochs,
    };
  }

  /** A truncation may have moved the point back into segments whose compaction had been committed. */
  #allowForSwap(found: readonly Segment[]): void {
    const { segmentBaseOffset, position } = this.#marks.recoveryPoint;
    const segment = found.findLast(({ baseOffset }) => baseOffset <= segmentBaseOffset);
    if (position > 0 || !segment || segment.baseOffset === segmentBaseOffset) return;
    if (this.#marks.startOffset >= segmentBaseOffset) return;
    segment.loadIndex(Infinity);
    let { endOffset } = segment;
    for (const batch of segment.scan(segment.sizeBytes)) endOffset = batchLastOffset(batch) + 1;
    if (endOffset > segmentBaseOffset) this.#marks.recoveryPoint = startOfSegment(segment.baseOffset);
  }

  /** The segments from the log's start to the recovery point, with an empty one wherever offsets are missing. */
  async #loadSynced(found: readonly Segment[]): Promise<Segment[]> {
    const marks = this.#marks;
    const point = marks.recoveryPoint;
    const segmentAt = (offset: number): Segment =>
      found.find(({ baseOffset }) => baseOffset === offset) ??
      new Segment(this.#tools.pool, this.#folder, offset);
    const atPoint = segmentAt(point.segmentBaseOffset);
    const expected = [...found.filter(({ baseOffset }) => baseOffset < atPoint.baseOffset), atPoint];
    const firstIndex = expected.findLastIndex(({ baseOffset }) => baseOffset <= marks.startOffset);
    await this.#folder.discard(expected.splice(0, Math.max(firstIndex, 0)));
    if (firstIndex < 0) expected.unshift(segmentAt(marks.startOffset));

    const segments: Segment[] = [];
    for (const [index, segment] of expected.entries()) {
      const limitOffset = expected[index + 1]?.baseOffset ?? point.offset;
      await this.#loadIndex(segment, limitOffset);
      segments.push(segment);
      if (segment === atPoint ? segment.endOffset === limitOffset : continues(segment.endOffset, limitOffset))
        continue;
      this.#noteDamage({ startOffset: segment.endOffset, endOffset: limitOffset });
      if (segment.sizeBytes > 0) segments.push(segmentAt(segment.endOffset));
    }
    if (atPoint.endOffset < point.offset || atPoint.fileBytes < atPoint.sizeBytes) {
      marks.recoveryPoint = startOfSegment(point.offset);
      segments.push(segmentAt(point.offset));
    }
    return segments;
  }

  async #loadIndex(segment: Segment, limitOffset: number): Promise<void> {
    segment.loadIndex(limitOffset);
    if (segment.endOffset < limitOffset && segment.sizeBytes < segment.fileBytes) {
      this.#tools.logger.info(`Indexing ${this.#folder.pathOf(segment.handle.name)}`);
      await this.#visit(segment.indexSynced(limitOffset, this.#noteDamage), () => true);
      this.#folder.prepareChange();
      segment.writeIndexes();
      await segment.sync();
    }
    this.#noteDamage(segment.cutOffRange());
    segment.closeFiles();
  }

  /** Somebody may have put the files back. */
  async #recheckDamage(segments: SegmentList): Promise<void> {
    for (const { startOffset, endOffset } of this.#marks.damagedRanges) {
      await this.#visit(
        segments.scan(startOffset, this.#noteDamage),
        (batch) => batchLastOffset(batch) < endOffset,
      );
    }
    this.#marks.damagedRanges = [];
  }

  /** Leader epochs and producers come from their files, or else from the batches. Returns whether damage hid any. */
  async #replay(segments: SegmentList, epochsEndOffset: number): Promise<boolean> {
    const nowMs = this.#tools.clock.nowMs();
    const text = this.#folder.disk.readFile(this.#folder.pathOf(LEADER_EPOCH_FILE))?.toString();
    const stored = text === undefined ? undefined : LeaderEpochs.parse(text);
    stored?.truncateFromEnd(Math.min(epochsEndOffset, segments.endOffset));
    this.#epochs = stored ?? this.#epochs;
    const epochsOffset = this.#epochs.latest === undefined ? 0 : epochsEndOffset;
    this.#hasStoredEpochs = epochsOffset >= segments.endOffset;
    const snapshotOffset = this.#snapshots.restore(
      this.#producers,
      this.#marks.cleaner.cleanedOffset,
      segments.holding(0).baseOffset,
      segments.endOffset,
      nowMs,
    );
    let isIncomplete = false;
    const batches = segments.scan(Math.min(epochsOffset, snapshotOffset), (range) => {
      isIncomplete ||= range.endOffset > Math.max(snapshotOffset, this.#marks.startOffset);
      this.#noteDamage(range);
    });
    await this.#visit(batches, (batch) => {
      if (batchLastOffset(batch) >= epochsOffset)
        this.#epochs.assign(batchLeaderEpoch(batch), batchBaseOffset(batch));
      if (batchLastOffset(batch) >= snapshotOffset) this.#producers.record(batch, nowMs);
      return true;
    });
    return isIncomplete;
  }

  async #checkTail(segments: readonly Segment[]): Promise<Segment[]> {
    const kept: Segment[] = [];
    for (const [index, segment] of segments.entries()) {
      if (!continues(kept.at(-1)?.endOffset ?? segment.baseOffset, segment.baseOffset)) break;
      await this.#check(segment, segments[index + 1]?.baseOffset ?? Infinity);
      kept.push(segment);
    }
    if (kept.length < segments.length) {
      const { endOffset } = kept.at(-1) as Segment;
      this.#tools.logger.warn(`Dropping the segments of ${this.#folder.path} beyond offset ${endOffset}`);
      await this.#folder.discard(segments.slice(kept.length).reverse());
      await this.#folder.sync();
    }
    return kept;
  }

  /** Keeps the batches that are intact and in their places. */
  async #check(segment: Segment, limitOffset: number): Promise<void> {
    const nowMs = this.#tools.clock.nowMs();
    let { endOffset } = segment;
    await this.#visit(segment.indexUnsynced(limitOffset), (batch) => {
      this.#epochs.assign(batchLeaderEpoch(batch), endOffset);
      this.#producers.record(batch, nowMs);
      this.#scannedBytes += batch.length;
      endOffset = segment.endOffset;
      return true;
    });
    const excessBytes = segment.fileBytes - segment.sizeBytes;
    if (excessBytes <= 0) return;
    const path = this.#folder.pathOf(segment.handle.name);
    this.#tools.logger.warn(`Cutting ${excessBytes} bytes from ${path} at offset ${endOffset}`);
    segment.trimFile();
    await segment.sync();
  }

  /** Until `visitor` returns false. */
  async #visit(batches: Iterable<Buffer>, visitor: (batch: Buffer) => boolean): Promise<void> {
    for (const batch of batches) {
      if (!visitor(batch)) return;
      this.#bytesThisTurn += batch.length;
      if (this.#bytesThisTurn < TURN_BYTES) continue;
      this.#bytesThisTurn = 0;
      await nextTurn(this.#tools.clock);
    }
  }
}
