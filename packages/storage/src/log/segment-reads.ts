import {
  batchLastOffset,
  batchMaxTimestamp,
  batchRecordCount,
  ErrorCode,
  KafkaError,
  totalBytes,
} from '@odradek/protocol';
import type { Inflater } from '../inflater/inflater.ts';
import type { TimestampedOffset } from '../log.ts';
import { countLeading } from '../search.ts';
import { joinAdjacent } from '../segment/batches.ts';
import type { SegmentList } from '../segment/segment-list.ts';
import { SegmentChangedError, type Segment } from '../segment/segment.ts';

/** Small enough that handling one chunk does not hold up clients. */
const CHUNK_BYTES = 128 * 1024;

/**
 * Reads from one segment, unless that gives only batches that compaction has emptied: clients that advance by
 * records would ask for those again for ever, so the read goes on to a batch that has some.
 */
export async function readFromSegments(
  segments: SegmentList,
  range: { fromOffset: number; upToOffset: number; maxBytes: number; atLeastOneBatch: boolean },
): Promise<Buffer[]> {
  const found: Buffer[] = [];
  let leftBytes = range.maxBytes;
  for (let offset = range.fromOffset; offset < Math.min(range.upToOffset, segments.endOffset);) {
    const segment = segments.holding(offset);
    const { version } = segment;
    const position = await segment.locate(offset);
    assertUnchanged(segment, version);
    if (position >= segment.sizeBytes) {
      offset = Math.max(offset + 1, segments.endOffsetOf(segment));
      continue;
    }
    const read = await segment.readBatches(position, leftBytes, range.atLeastOneBatch);
    assertUnchanged(segment, version);
    const batches = read.slice(
      0,
      countLeading(read, (batch) => batchLastOffset(batch) < range.upToOffset),
    );
    const last = batches.at(-1);
    if (!last) break;
    // The CRC does not cover a batch's offset, and a reader that is sent backwards would loop for ever.
    if (batchLastOffset(last) < offset) {
      throw new KafkaError(ErrorCode.CORRUPT_MESSAGE, `The batches from offset ${offset} are out of order`);
    }
    const sizeBytes = totalBytes(batches);
    offset = batchLastOffset(last) + 1;
    leftBytes -= sizeBytes;
    segment.noteReadUpTo(offset, position + sizeBytes);
    found.push(...joinAdjacent(batches));
    if (batches.some((batch) => batchRecordCount(batch) > 0)) break;
  }
  return found;
}

/** A segment's batches from the one that reaches `fromOffset`, a chunk at a time. */
export async function* chunksOf(segment: Segment, fromOffset: number): AsyncGenerator<Buffer[]> {
  const { version } = segment;
  let position = await segment.locate(fromOffset);
  for (;;) {
    assertUnchanged(segment, version);
    if (position >= segment.sizeBytes) return;
    const batches = await segment.readBatches(position, CHUNK_BYTES, true);
    position += totalBytes(batches);
    yield batches;
  }
}

export async function findByTimestamp(
  inflater: Inflater,
  segments: SegmentList,
  startOffset: number,
  timestamp: number,
): Promise<TimestampedOffset | undefined> {
  for (const segment of segments.from(startOffset)) {
    if (segment.index.maxTimestamp < timestamp) continue;
    if (segments.holding(segment.baseOffset) !== segment) throw new SegmentChangedError();
    const fromOffset = Math.max(startOffset, segment.index.offsetBefore(timestamp));
    for await (const batches of chunksOf(segment, fromOffset)) {
      for (const batch of batches) {
        if (batchMaxTimestamp(batch) < timestamp) continue;
        const found = await inflater.search({ kind: 'search', startOffset, timestamp }, batch);
        if (found) return found;
      }
    }
  }
  return undefined;
}

export async function findMaxTimestamp(
  inflater: Inflater,
  segments: SegmentList,
  startOffset: number,
): Promise<TimestampedOffset | undefined> {
  const candidates = segments.from(startOffset);
  const indexed = candidates.reduce((max, segment) => Math.max(max, segment.index.maxTimestamp), -1);
  if (indexed < 0) return undefined;
  let best = await findByTimestamp(inflater, segments, startOffset, indexed);
  if (best) return best;
  // The record that the indexes know of has been deleted, so they are no guide.
  for (const segment of candidates) {
    if (segment.index.maxTimestamp <= (best?.timestamp ?? -1)) continue;
    for await (const batches of chunksOf(segment, startOffset)) {
      for (const batch of batches) {
        if (batchMaxTimestamp(batch) <= (best?.timestamp ?? -1)) continue;
        const latest = await inflater.search({ kind: 'search-latest', startOffset }, batch);
        if (latest && latest.timestamp > (best?.timestamp ?? -1)) best = latest;
      }
    }
  }
  return best;
}

function assertUnchanged(segment: Segment, version: number): void {
  if (segment.version !== version) throw new SegmentChangedError();
}
