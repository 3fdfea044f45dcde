import { ErrorCode, IsolationLevel, KafkaError, ListOffsetsTimestamp } from '@odradek/protocol';
import type { TimestampedOffset } from '@odradek/storage';
import { visibleEndOffset } from '../batches.ts';
import { NO_EPOCH } from './divergence.ts';
import type { Partition } from './partition.ts';

const { LATEST, EARLIEST, MAX_TIMESTAMP, EARLIEST_LOCAL, LATEST_TIERED, EARLIEST_PENDING_UPLOAD } =
  ListOffsetsTimestamp;
const NO_TIMESTAMP = -1;

/** Answers ListOffsets from what consumers can see. Undefined if no record matches. Throws KafkaError. */
export async function offsetForTimestamp(
  partition: Partition,
  timestamp: number,
  isolationLevel: number = IsolationLevel.READ_UNCOMMITTED,
): Promise<TimestampedOffset | undefined> {
  const { log } = partition;
  // There is no tiered storage: every record is local, and none is due for upload.
  if (timestamp === LATEST_TIERED || timestamp === EARLIEST_PENDING_UPLOAD) return undefined;
  if (timestamp === EARLIEST || timestamp === EARLIEST_LOCAL) {
    const offset = log.logStartOffset;
    return { timestamp: NO_TIMESTAMP, offset, leaderEpoch: log.epochForOffset(offset) ?? NO_EPOCH };
  }
  if (timestamp === LATEST) {
    requireCurrentHighWatermark(partition);
    return {
      timestamp: NO_TIMESTAMP,
      offset: visibleEndOffset(log, isolationLevel),
      leaderEpoch: partition.leaderEpoch,
    };
  }
  const found = await (
    timestamp === MAX_TIMESTAMP ? log.offsetOfMaxTimestamp() : log.offsetForTimestamp(timestamp)
  ).catch((error: unknown) => {
    throw error instanceof KafkaError
      ? new KafkaError(partition.errorForReader(error.code), error.message)
      : error;
  });
  partition.requireLeadership();
  if (found && found.offset < visibleEndOffset(partition.log, isolationLevel)) return found;
  requireCurrentHighWatermark(partition);
  return undefined;
}

/** Answers ListOffsets 0, from before records had times: with the boundaries of segments, the latest first. */
export function segmentOffsetsBefore({ log }: Partition, timestamp: number, maxCount: number): number[] {
  const boundaries =
    timestamp === EARLIEST
      ? [log.logStartOffset]
      : log.segmentBoundaries(timestamp === LATEST ? Infinity : timestamp);
  const latest = boundaries.reverse().slice(0, Math.max(maxCount, 0));
  const visible = latest.filter((offset) => offset <= log.highWatermark);
  return visible.length < latest.length && visible[0] !== log.highWatermark
    ? [log.highWatermark, ...visible]
    : visible;
}

/** The previous leader may have shown a higher end offset, and none may be seen to fall (KIP-207). */
function requireCurrentHighWatermark(partition: Partition): void {
  if (partition.highWatermark < partition.requireLeadership().takeoverOffset) {
    throw new KafkaError(
      ErrorCode.OFFSET_NOT_AVAILABLE,
      `The new leader of ${partition.name} has not yet heard from its followers`,
    );
  }
}
