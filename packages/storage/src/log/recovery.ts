import { nextTurn, type Clock, type Logger } from '@odradek/platform';
import { batchBaseOffset, batchLastOffset, batchLeaderEpoch, isBatchIntact } from '@odradek/protocol';
import { DEFAULT_LOG_CONFIG } from '../config.ts';
import { TRIMMED_FILE, type LogFolder } from '../directory/log-folder.ts';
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
  /** Batches that had been synced are missing. */
  readonly isDamaged: boolean;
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

/** Trusts all before the recovery point, checks all after it, and cuts the log at the first fault. */
export async function recoverLog(
  tools: RecoveryTools,
  folder: LogFolder,
  checkpointed: LogMarks | undefined,
): Promise<RecoveredLog> {
  const { names, swappedOver } = await tidyFolder(tools.pool, folder);
  const baseOffsets = offsetsOf(names, LOG_SUFFIX);
  // Unless the log was trimmed, a first segment that starts late means that a loss of power took the ones before.
  const marks = checkpointed ?? marksOfEmptyLog(names.includes(TRIMMED_FILE) ? (baseOffsets[0] ?? 0) : 0);
  const syncedOffset = marks.recoveryPoint.offset;
  const { segmentBaseOffset, position } = marks.recoveryPoint;
  const isPointInEmptySegment = position === 0 && !swappedOver(segmentBaseOffset);
  if (!baseOffsets.includes(segmentBaseOffset) && (isPointInEmptySegment || baseOffsets.length === 0)) {
    baseOffsets.push(isPointInEmptySegment ? segmentBaseOffset : marks.startOffset);
    baseOffsets.sort((a, b) => a - b);
  }
  const recovery = new Recovery(tools, folder, marks, names);
  const state = await recovery.run(baseOffsets);
  return { state, scannedBytes: recovery.scannedBytes, isDamaged: state.segments.endOffset < syncedOffset };
}

class Recovery {
  scannedBytes = 0;
  readonly #tools: RecoveryTools;
  readonly #folder: LogFolder;
  readonly #marks: LogMarks;
  readonly #producers: ProducerState;
  readonly #snapshots: ProducerSnapshots;
  #epochs = new LeaderEpochs();
  #bytesThisTurn = 0;

  constructor(tools: RecoveryTools, folder: LogFolder, marks: LogMarks, names: readonly string[]) {
    this.#tools = tools;
    this.#folder = folder;
    this.#marks = marks;
    this.#producers = new ProducerState(new AbortedIndex(folder, offsetsOf(names, TRANSACTION_INDEX_SUFFIX)));
    this.#snapshots = new ProducerSnapshots(folder, offsetsOf(names, SNAPSHOT_SUFFIX));
  }

  async run(baseOffsets: readonly number[]): Promise<LogState> {
    const { pool } = this.#tools;
    const [folder, marks] = [this.#folder, this.#marks];
    const found = baseOffsets.map((baseOffset) => new Segment(pool, folder, baseOffset));
    for (const segment of found) segment.adoptFile();
    const scanFrom = this.#verifyRecoveryPoint(found);
    const deletedCount = found.findLastIndex(
      (segment, index) => index <= scanFrom && segment.baseOffset <= marks.startOffset,
    );
    const trusted = found.slice(Math.max(deletedCount, 0), scanFrom);
    const unchecked = found.slice(scanFrom);
    await folder.discard(found.slice(0, Math.max(deletedCount, 0)));
    for (const segment of trusted) await this.#loadIndexes(segment);
    await this.#restoreUpToRecoveryPoint([...trusted, ...unchecked.slice(0, 1)]);
    const { kept, endOffset } = await this.#checkTail(unchecked);

    const segments = new SegmentList(pool, folder, [...trusted, ...kept], endOffset);
    for (const segment of segments.all) segment.closeFiles();
    marks.startOffset = Math.max(marks.startOffset, segments.holding(0).baseOffset);
    clampMarks(marks, endOffset);
    this.#producers.noteHighWatermark(marks.highWatermark);
    return {
      folder,
      marks,
      segments,
      epochs: this.#epochs,
      producers: this.#producers,
      snapshots: this.#snapshots,
    };
  }

  /** Moves the point back to the start of a segment if the files do not bear it out. Returns its segment's place. */
  #verifyRecoveryPoint(found: readonly Segment[]): number {
    const point = this.#marks.recoveryPoint;
    const index = Math.max(
      found.findLastIndex((segment) => segment.baseOffset <= point.segmentBaseOffset),
      0,
    );
    const segment = found[index] as Segment;
    const isBorneOut =
      segment.baseOffset === point.segmentBaseOffset &&
      segment.sizeBytes >= point.position &&
      (point.position === 0 || segment.index.load(point.position, point));
    if (!isBorneOut) this.#marks.recoveryPoint = startOfSegment(segment.baseOffset);
    return index;
  }

  async #loadIndexes(segment: Segment): Promise<void> {
    if (segment.sizeBytes > 0 && !segment.index.load(segment.sizeBytes)) {
      this.#tools.logger.warn(`Rebuilding the indexes of ${this.#folder.pathOf(segment.handle.name)}`);
      await this.#visit(segment, 0, (batch, position) => {
        segment.index.add(batch, position, DEFAULT_LOG_CONFIG.indexIntervalBytes);
        return true;
      });
      this.#folder.prepareChange();
      segment.writeIndexes();
      await segment.syncIndexes();
    }
    segment.closeFiles();
  }

  /** Leader epochs and producers come from their files, or from the batches where a file is missing. */
  async #restoreUpToRecoveryPoint(segments: readonly Segment[]): Promise<void> {
    const { offset } = this.#marks.recoveryPoint;
    const nowMs = this.#tools.clock.nowMs();
    const text = this.#folder.disk.readFile(this.#folder.pathOf(LEADER_EPOCH_FILE))?.toString();
    const stored = text === undefined ? undefined : LeaderEpochs.parse(text);
    stored?.truncateFromEnd(offset);
    const hasEpochs = stored?.latest !== undefined;
    if (hasEpochs) this.#epochs = stored;
    const snapshotOffset = this.#snapshots.restore(
      { producers: this.#producers, marks: this.#marks },
      segments[0]?.baseOffset ?? 0,
      offset,
      nowMs,
    );
    const fromOffset = hasEpochs ? snapshotOffset : 0;
    for (const [index, segment] of segments.entries()) {
      if ((segments[index + 1]?.baseOffset ?? offset) <= Math.max(fromOffset, segment.baseOffset)) continue;
      await this.#visit(segment, segment.index.positionBefore(fromOffset), (batch) => {
        if (batchLastOffset(batch) >= offset) return false;
        if (!hasEpochs) this.#epochs.assign(batchLeaderEpoch(batch), batchBaseOffset(batch));
        if (batchLastOffset(batch) >= snapshotOffset) this.#producers.record(batch, nowMs);
        return true;
      });
    }
  }

  async #checkTail(segments: readonly Segment[]): Promise<{ kept: Segment[]; endOffset: number }> {
    const kept: Segment[] = [];
    let { offset: endOffset, position } = this.#marks.recoveryPoint;
    for (const [index, segment] of segments.entries()) {
      if (index > 0 && !continues(endOffset, segment.baseOffset)) break;
      const limitOffset = segments[index + 1]?.baseOffset ?? Infinity;
      endOffset = await this.#check(segment, position, Math.max(endOffset, segment.baseOffset), limitOffset);
      kept.push(segment);
      position = 0;
    }
    if (kept.length < segments.length) {
      this.#tools.logger.warn(`Dropping the segments of ${this.#folder.path} beyond offset ${endOffset}`);
      await this.#folder.discard(segments.slice(kept.length).reverse());
      await this.#folder.sync();
    }
    return { kept, endOffset };
  }

  /** Keeps the batches that are intact and in order, and returns the offset at which they end. */
  async #check(
    segment: Segment,
    fromPosition: number,
    fromOffset: number,
    limitOffset: number,
  ): Promise<number> {
    const nowMs = this.#tools.clock.nowMs();
    let endOffset = fromOffset;
    const validBytes = await this.#visit(segment, fromPosition, (batch, position) => {
      // The CRC covers neither the base offset nor the leader epoch.
      const epoch = batchLeaderEpoch(batch);
      const isInOrder = batchBaseOffset(batch) >= endOffset && batchLastOffset(batch) < limitOffset;
      if (!isInOrder || !segment.canHold(batchLastOffset(batch)) || !isBatchIntact(batch)) return false;
      segment.index.add(batch, position, DEFAULT_LOG_CONFIG.indexIntervalBytes);
      this.#epochs.assign(epoch, endOffset);
      this.#producers.record(batch, nowMs);
      endOffset = batchLastOffset(batch) + 1;
      return true;
    });
    this.scannedBytes += validBytes - fromPosition;
    if (validBytes < segment.sizeBytes) {
      const path = this.#folder.pathOf(segment.handle.name);
      this.#tools.logger.warn(
        `Cutting ${segment.sizeBytes - validBytes} bytes from ${path} at offset ${endOffset}`,
      );
      segment.shrinkTo(validBytes);
      segment.trimFile();
      await segment.syncBatches();
    }
    return endOffset;
  }

  /** Returns the position of the first batch that `visitor` refuses, or where the batches end. */
  async #visit(
    segment: Segment,
    fromPosition: number,
    visitor: (batch: Buffer, position: number) => boolean,
  ): Promise<number> {
    let position = fromPosition;
    for (const batch of segment.scan(fromPosition)) {
      if (!visitor(batch, position)) break;
      position += batch.length;
      this.#bytesThisTurn += batch.length;
      if (this.#bytesThisTurn < TURN_BYTES) continue;
      this.#bytesThisTurn = 0;
      await nextTurn(this.#tools.clock);
    }
    return position;
  }
}
