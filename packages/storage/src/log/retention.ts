import type { LogConfig } from '../config.ts';
import type { PartitionLog } from './partition-log.ts';

export interface SegmentSummary {
  readonly endOffset: number;
  readonly sizeBytes: number;
  readonly lastTimestamp: number;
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
  const cutoff = log.tasks.now(() => retentionCutoff(summariesOf(log), log, log.config, nowMs));
  if (cutoff === 0) return;
  if (cutoff === segments.endOffset) segments.roll();
  log.advanceLogStartOffset(cutoff);
  await log.durability.deleteOldSegments();
}

function* summariesOf({ state: { segments } }: PartitionLog): Generator<SegmentSummary> {
  for (const segment of segments.all) {
    const { sizeBytes, lastTimestamp } = segment;
    yield { endOffset: segments.endOffsetOf(segment), sizeBytes, lastTimestamp };
  }
}
