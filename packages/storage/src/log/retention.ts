import type { LogConfig } from '../config.ts';
import type { Segment } from '../segment/segment.ts';
import type { PartitionLog } from './partition-log.ts';

export interface SegmentSummary {
  readonly endOffset: number;
  readonly sizeBytes: number;
  readonly lastTimestamp: number;
}

const YEAR_MS = 365 * 24 * 60 * 60 * 1000;

/**
 * Whether a segment holds what is no time at all, such as microseconds, stored while the topic allowed that.
 * Anything nearer may be meant, and to doubt it would delete records early.
 */
function isMisdated(segment: Segment, { config }: PartitionLog, nowMs: number): boolean {
  return segment.lastTimestamp > nowMs + Math.max(config.timestampAfterMaxMs, YEAR_MS);
}

/** The time from which a segment ages. A misdated one would never be old, so its last write stands in. */
export function agingSinceMs(segment: Segment, log: PartitionLog, nowMs: number): number {
  return isMisdated(segment, log, nowMs) ? (log.lastWrittenMs(segment) ?? nowMs) : segment.lastTimestamp;
}

/** The end of the oldest segments that may go, or 0. No segment goes that reaches beyond the high watermark. */
export function retentionCutoff(
  segments: Iterable<SegmentSummary>,
  log: { readonly sizeBytes: number; readonly logStartOffset: number; readonly highWatermark: number },
  config: LogConfig,
  nowMs: number,
): number {
  const deletes = config.cleanupPolicy.includes('delete');
  let excessBytes = config.retentionBytes < 0 ? -1 : log.sizeBytes - config.retentionBytes;
  let cutoff = 0;
  for (const segment of segments) {
    if (segment.sizeBytes === 0) continue;
    if (segment.endOffset > log.highWatermark) break;
    const isExpired = config.retentionMs >= 0 && nowMs - segment.lastTimestamp > config.retentionMs;
    const isExcess = segment.sizeBytes <= excessBytes;
    if (segment.endOffset > log.logStartOffset && !(deletes && (isExpired || isExcess))) break;
    excessBytes -= segment.sizeBytes;
    cutoff = segment.endOffset;
  }
  return cutoff;
}

export async function applyRetention(log: PartitionLog, nowMs: number): Promise<void> {
  const { segments } = log.state;
  const cutoff = log.tasks.now(() => {
    // No later batch would roll it by time, and each would renew its last write.
    if (isMisdated(segments.active, log, nowMs)) segments.roll();
    return retentionCutoff(summariesOf(log, nowMs), log, log.config, nowMs);
  });
  if (cutoff === 0) return;
  if (cutoff === segments.endOffset) segments.roll();
  log.advanceLogStartOffset(cutoff);
  await log.durability.deleteOldSegments();
}

function* summariesOf(log: PartitionLog, nowMs: number): Generator<SegmentSummary> {
  const { segments } = log.state;
  for (const segment of segments.all) {
    const lastTimestamp = agingSinceMs(segment, log, nowMs);
    yield { endOffset: segments.endOffsetOf(segment), sizeBytes: segment.sizeBytes, lastTimestamp };
  }
}
