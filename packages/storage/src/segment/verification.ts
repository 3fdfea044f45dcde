// What a read may take of the bytes that it got from a segment's file. Nothing leaves a segment any other way.
import { batchLastOffset, isBatchIntact } from '@odradek/protocol';
import { DamagedRangeError } from '../damage.ts';
import type { OffsetRange } from '../log.ts';
import { leadingBatches } from './batches.ts';
import { type Boundary, haveHeaders } from './boundary.ts';

export interface ReadRequest {
  readonly fromOffset: number;
  readonly upToOffset: number;
  readonly maxBytes: number;
  readonly atLeastOneBatch: boolean;
}

/** Whole blocks. */
export interface Extent {
  readonly from: Boundary;
  readonly to: Boundary;
}

/** The batches that were asked for, up to the first damage. Throws DamagedRangeError if that leaves none. */
export function verifiedBatches(
  bytes: Buffer,
  extent: Extent,
  request: ReadRequest,
  endOfBlock: (start: Boundary) => Boundary,
): Buffer[] {
  let batches = leadingBatches(bytes);
  if (!haveHeaders(batches, extent.from, extent.to)) batches = soundBlocks(bytes, extent, endOfBlock);
  const verified: Buffer[] = [];
  let [startOffset, leftBytes] = [extent.from.offset, request.maxBytes];
  for (const batch of batches) {
    const endOffset = batchLastOffset(batch) + 1;
    if (endOffset > request.fromOffset) {
      const fits = batch.length <= leftBytes || (request.atLeastOneBatch && verified.length === 0);
      if (!fits || endOffset > request.upToOffset) break;
      if (!isBatchIntact(batch)) {
        if (verified.length > 0) break;
        throw new DamagedRangeError({ startOffset, endOffset });
      }
      verified.push(batch);
      leftBytes -= batch.length;
    }
    startOffset = endOffset;
  }
  return verified;
}

/** The batches of the first blocks that have the right headers. Throws if the very first has not. */
function soundBlocks(
  bytes: Buffer,
  { from, to }: Extent,
  endOfBlock: (start: Boundary) => Boundary,
): Buffer[] {
  const sound: Buffer[] = [];
  let damaged: OffsetRange | undefined;
  for (let start = from, end; start.position < to.position; start = end) {
    end = endOfBlock(start);
    // The last block may have grown while it was being read.
    if (end.position > to.position) end = to;
    const batches = leadingBatches(
      bytes.subarray(start.position - from.position, end.position - from.position),
    );
    const isSound = haveHeaders(batches, start, end);
    if (isSound ? damaged : sound.length > 0) break;
    if (isSound) sound.push(...batches);
    else damaged = { startOffset: from.offset, endOffset: end.offset };
  }
  if (damaged) throw new DamagedRangeError(damaged);
  return sound;
}
