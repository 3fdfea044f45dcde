// Reads that the tail cache cannot serve. They take time, in which the log may be truncated, trimmed or compacted.
import { nextTurn } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { DamagedRangeError, rangeAt } from '../damage.ts';
import type { SegmentList } from '../segment/segment-list.ts';
import type { ReadRequest } from '../segment/verification.ts';
import type { LogHome } from './log-home.ts';
import type { PartitionLog } from './partition-log.ts';
import { readFromSegments } from './segment-reads.ts';

export function requireInRange(log: PartitionLog, offset: number): void {
  log.tasks.assertOpen();
  if (offset >= log.logStartOffset && offset <= log.logEndOffset) return;
  const message = `Offset ${offset} is outside the log, which spans ${log.logStartOffset} to ${log.logEndOffset}`;
  throw new KafkaError(ErrorCode.OFFSET_OUT_OF_RANGE, message);
}

/** Gives nothing if the log is truncated meanwhile. */
export async function readFromDisk(log: PartitionLog, home: LogHome, range: ReadRequest): Promise<Buffer[]> {
  const { truncations } = log.durability;
  const read = async (segments: SegmentList): Promise<Buffer[]> => {
    if (truncations !== log.durability.truncations) return [];
    requireInRange(log, range.fromOffset);
    const damaged = rangeAt(log.damagedRanges, range.fromOffset);
    if (damaged) throw new DamagedRangeError(damaged);
    return readFromSegments(segments, range);
  };
  const found = await home.readGate.run(range.maxBytes, () =>
    withSegments(log, home, range.fromOffset + 1, read),
  );
  return truncations === log.durability.truncations ? found : [];
}

/** Waits until the segments reach an offset, and starts again whenever a segment changes under the task. */
export async function withSegments<T>(
  log: PartitionLog,
  home: LogHome,
  neededEndOffset: number,
  task: (segments: SegmentList) => Promise<T>,
): Promise<T> {
  if (neededEndOffset > log.state.segments.endOffset) {
    await nextTurn(home.clock);
    await log.writer.drain();
  }
  for (;;) {
    const result = await log.tasks.reading(() => task(log.state.segments));
    if (result) return result.value;
  }
}
