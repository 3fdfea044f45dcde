import type { LogConfig } from '../config.ts';
import type { LogMarks } from '../log/log-state.ts';

/** A segment that is no longer appended to. */
export interface SealedSegment {
  readonly endOffset: number;
  readonly sizeBytes: number;
  readonly firstTimestamp: number | undefined;
  readonly lastTimestamp: number;
}

export interface CleaningPlan {
  readonly firstDirtyOffset: number;
  /** The end of the last segment that may be compacted. */
  readonly endOffset: number;
  readonly dirtyRatio: number;
}

export function isPastMaxLag(firstTimestamp: number | undefined, config: LogConfig, nowMs: number): boolean {
  return (
    firstTimestamp !== undefined && firstTimestamp >= 0 && nowMs - firstTimestamp > config.maxCompactionLagMs
  );
}

/** Undefined unless the log is dirty enough, has waited too long, or has tombstones that are due. */
export function planCleaning(
  sealed: Iterable<SealedSegment>,
  marks: LogMarks,
  lastStableOffset: number,
  config: LogConfig,
  nowMs: number,
): CleaningPlan | undefined {
  const firstDirtyOffset = Math.max(marks.cleaner.cleanedOffset, marks.startOffset);
  let [cleanBytes, dirtyBytes, endOffset] = [0, 0, 0];
  let isOverdue = marks.cleaner.tombstonesDueMs > 0 && marks.cleaner.tombstonesDueMs <= nowMs;
  for (const segment of sealed) {
    if (segment.endOffset > lastStableOffset) break;
    if (segment.endOffset <= firstDirtyOffset) {
      cleanBytes += segment.sizeBytes;
    } else {
      if (config.minCompactionLagMs > 0 && nowMs - segment.lastTimestamp < config.minCompactionLagMs) break;
      if (dirtyBytes === 0) isOverdue ||= isPastMaxLag(segment.firstTimestamp, config, nowMs);
      dirtyBytes += segment.sizeBytes;
    }
    endOffset = segment.endOffset;
  }
  const dirtyRatio = dirtyBytes === 0 ? 0 : dirtyBytes / (cleanBytes + dirtyBytes);
  const isDirtyEnough = dirtyBytes > 0 && dirtyRatio >= config.minCleanableDirtyRatio;
  return endOffset > marks.startOffset && (isOverdue || isDirtyEnough)
    ? { firstDirtyOffset, endOffset, dirtyRatio }
    : undefined;
}
