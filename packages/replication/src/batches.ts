import { batchLastOffset, batchSizeBytes, isBatchIntact, IsolationLevel } from '@odradek/protocol';
import type { Log } from '@odradek/storage';

export const NO_RECORDS: readonly Buffer[] = [];

/** Whether the buffer holds whole batches only, each with the right CRC. */
export function areBatchesIntact(buffer: Buffer): boolean {
  for (let position = 0; position < buffer.length; position += batchSizeBytes(buffer, position)) {
    if (!isBatchIntact(buffer, position)) return false;
  }
  return true;
}

/** The offset after the last of the batches. Undefined if there are none. */
export function endOffsetOf(batches: readonly Buffer[]): number | undefined {
  const buffer = batches.at(-1);
  if (!buffer) return undefined;
  let lastOffset = -1;
  for (let position = 0; position < buffer.length; position += batchSizeBytes(buffer, position)) {
    lastOffset = batchLastOffset(buffer, position);
  }
  return lastOffset + 1;
}

/** Where the log ends for a consumer. */
export function visibleEndOffset(
  log: Pick<Log, 'highWatermark' | 'lastStableOffset'>,
  isolationLevel: number,
): number {
  return isolationLevel === IsolationLevel.READ_COMMITTED ? log.lastStableOffset : log.highWatermark;
}
