import { clipRanges } from '../damage.ts';
import type { LogFolder } from '../directory/log-folder.ts';
import type { OffsetRange } from '../log.ts';
import type { ProducerSnapshots } from '../producers/producer-snapshots.ts';
import type { ProducerState } from '../producers/producer-state.ts';
import type { SegmentList } from '../segment/segment-list.ts';
import type { LeaderEpochs } from './leader-epochs.ts';

/** Batches, index entries and leader epochs up to here have been synced, so whatever is missing of them is damage. */
export interface RecoveryPoint {
  readonly offset: number;
  readonly segmentBaseOffset: number;
  readonly position: number;
}

export function startOfSegment(baseOffset: number): RecoveryPoint {
  return { offset: baseOffset, segmentBaseOffset: baseOffset, position: 0 };
}

export interface CleanerProgress {
  /** Below it, each key occurs once and no record is aborted. */
  readonly cleanedOffset: number;
  /** When the first of the tombstones and markers in the cleaned part may go. 0 if there are none. */
  readonly tombstonesDueMs: number;
}

/** What the directory's checkpoint keeps of a log. */
export interface LogMarks {
  startOffset: number;
  highWatermark: number;
  recoveryPoint: RecoveryPoint;
  cleaner: CleanerProgress;
  /** Below it, tombstones and markers may have been dropped: here, or in a log that this one copied. */
  horizonOffset: number;
  damagedRanges: readonly OffsetRange[];
}

export function marksOfEmptyLog(offset: number): LogMarks {
  return {
    startOffset: offset,
    highWatermark: offset,
    recoveryPoint: startOfSegment(offset),
    cleaner: { cleanedOffset: 0, tombstonesDueMs: 0 },
    horizonOffset: 0,
    damagedRanges: [],
  };
}

/** All that recovery finds of a log. */
export interface LogState {
  readonly folder: LogFolder;
  readonly segments: SegmentList;
  readonly epochs: LeaderEpochs;
  readonly producers: ProducerState;
  readonly snapshots: ProducerSnapshots;
  readonly marks: LogMarks;
  /** From a truncation until the next flush: a crash may bring back the batches that were cut from here on. */
  unflushedCutOffset?: number | undefined;
  /** The producer state was replayed across damage, and may lack what was there. */
  isReplayIncomplete?: boolean;
}

/** A stored high watermark must not pass batches that a crash may swap for those that were truncated. */
export function marksToStore({ marks, unflushedCutOffset }: LogState): LogMarks {
  if (unflushedCutOffset === undefined) return marks;
  const highWatermark = Math.max(marks.startOffset, Math.min(marks.highWatermark, unflushedCutOffset));
  return { ...marks, highWatermark };
}

/** Brings the marks inside a log that now ends at `endOffset`. */
export function clampMarks(marks: LogMarks, endOffset: number): void {
  marks.highWatermark = Math.max(marks.startOffset, Math.min(marks.highWatermark, endOffset));
  marks.damagedRanges = clipRanges(marks.damagedRanges, marks.startOffset, endOffset);
  marks.cleaner = {
    ...marks.cleaner,
    cleanedOffset: Math.min(marks.cleaner.cleanedOffset, endOffset),
  };
}
