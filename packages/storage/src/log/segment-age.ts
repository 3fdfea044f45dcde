import { pathOf } from '../segment/file-pool.ts';
import type { Segment } from '../segment/segment.ts';
import type { PartitionLog } from './partition-log.ts';

const YEAR_MS = 365 * 24 * 60 * 60 * 1000;

/**
 * Whether a segment holds what is no time at all, such as microseconds, stored while the topic allowed that.
 * Anything nearer may be meant, and to doubt it would delete records early.
 */
export function isMisdated(segment: Segment, { config }: PartitionLog, nowMs: number): boolean {
  return segment.lastTimestamp > nowMs + Math.max(config.timestampAfterMaxMs, YEAR_MS);
}

/** The time from which a segment ages. A misdated one would never be old, so its last write stands in. */
export function agingSinceMs(segment: Segment, log: PartitionLog, nowMs: number): number {
  if (!isMisdated(segment, log, nowMs)) return segment.lastTimestamp;
  return log.state.folder.disk.status(pathOf(segment.handle))?.modifiedAtMs ?? nowMs;
}
