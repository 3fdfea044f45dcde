// Reads that the tail cache cannot serve. They take time, in which the log may be truncated, trimmed or compacted.
import { nextTurn } from '@odradek/platform';
import {
  batchLastOffset,
  batchMaxTimestamp,
  batchRecordCount,
  ErrorCode,
  KafkaError,
  totalBytes,
} from '@odradek/protocol';
import { DamagedRangeError, rangeAt } from '../damage.ts';
import type { Inflater } from '../inflater/inflater.ts';
import type { TimestampedOffset } from '../log.ts';
import { joinAdjacent } from '../segment/batches.ts';
import type { SegmentList } from '../segment/segment-list.ts';
import { type Segment, SegmentChangedError } from '../segment/segment.ts';
import type { ReadRequest } from '../segment/verification.ts';
import type { LocalLog } from './local-log.ts';

/** Small enough that handling one chunk does not hold up clients. */
const CHUNK_BYTES = 128 * 1024;

export function requireInRange(log: LocalLog, offset: number): void {
  log.tasks.assertOpen();
  if (offset >= log.logStartOffset && offset <= log.logEndOffset) return;
  const message = `Offset ${offset} is outside the log, which spans ${log.logStartOffset} to ${log.logEndOffset}`;
  throw new KafkaError(ErrorCode.OFFSET_OUT_OF_RANGE, message);
}

/** Gives nothing if the log is truncated meanwhile. */
export async function readFromDisk(log: LocalLog, range: ReadRequest): Promise<Buffer[]> {
  const { truncations } = log.durability;
  const read = async (segments: SegmentList): Promise<Buffer[]> => {
    if (truncations !== log.durability.truncations) return [];
    requireInRange(log, range.fromOffset);
    const damaged = rangeAt(log.damagedRanges, range.fromOffset);
    if (damaged) throw new DamagedRangeError(damaged);
    return readFromSegments(segments, range);
  };
  const found = await log.home.readGate.run(range.maxBytes, () =>
    withSegments(log, range.fromOffset + 1, read),
  );
  return truncations === log.durability.truncations ? found : [];
}

/** Waits until the segments reach an offset, and starts again whenever a segment changes under the task. */
export async function withSegments<T>(
  log: LocalLog,
  neededEndOffset: number,
  task: (segments: SegmentList) => Promise<T>,
): Promise<T> {
  if (neededEndOffset > log.state.segments.endOffset) {
    await nextTurn(log.context.clock);
    await log.writer.drain();
  }
  for (;;) {
    const result = await log.tasks.reading(() => task(log.state.segments));
    if (result) return result.value;
  }
}

/**
 * Reads from one segment, unless that gives only batches that compaction has emptied: clients that advance by
 * records would ask for those again for ever, so the read goes on to a batch that has some.
 */
async function readFromSegments(segments: SegmentList, request: ReadRequest): Promise<Buffer[]> {
  const found: Buffer[] = [];
  let { fromOffset, maxBytes } = request;
  try {
    while (fromOffset < Math.min(request.upToOffset, segments.endOffset)) {
      const segment = segments.holding(fromOffset);
      if (fromOffset >= segment.endOffset) {
        requireNoHoleAfter(segments, segment);
        fromOffset = segments.endOffsetOf(segment);
        continue;
      }
      const { version } = segment;
      const batches = await segment.read({ ...request, fromOffset, maxBytes: Math.max(maxBytes, 0) });
      assertUnchanged(segment, version);
      const last = batches.at(-1);
      if (!last) break;
      fromOffset = batchLastOffset(last) + 1;
      maxBytes -= totalBytes(batches);
      found.push(...joinAdjacent(batches));
      if (batches.some((batch) => batchRecordCount(batch) > 0)) break;
    }
  } catch (error) {
    // What comes before the damage can be had. The next read meets it.
    if (!(error instanceof DamagedRangeError) || found.length === 0) throw error;
  }
  return found;
}

/** A segment's batches from the one that reaches `offset`, a chunk at a time. */
export async function* chunksOf(segment: Segment, offset: number): AsyncGenerator<Buffer[]> {
  const { version } = segment;
  for (let fromOffset = Math.max(offset, segment.baseOffset); ;) {
    assertUnchanged(segment, version);
    if (fromOffset >= segment.endOffset) return;
    const request = { fromOffset, upToOffset: Infinity, maxBytes: CHUNK_BYTES, atLeastOneBatch: true };
    const batches = await segment.read(request);
    fromOffset = batchLastOffset(batches.at(-1) as Buffer) + 1;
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
    if (segments.holding(segment.baseOffset) !== segment) throw new SegmentChangedError();
    requireNoHoleAfter(segments, segment);
    if (segment.maxTimestamp < timestamp) continue;
    const fromOffset = Math.max(startOffset, segment.offsetBefore(timestamp));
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
  for (const segment of candidates) requireNoHoleAfter(segments, segment);
  const indexed = candidates.reduce((max, segment) => Math.max(max, segment.maxTimestamp), -1);
  if (indexed < 0) return undefined;
  let best = await findByTimestamp(inflater, segments, startOffset, indexed);
  if (best) return best;
  // The record that the indexes know of has been deleted, so they are no guide.
  for (const segment of candidates) {
    if (segment.maxTimestamp <= (best?.timestamp ?? -1)) continue;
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

function requireNoHoleAfter(segments: SegmentList, segment: Segment): void {
  const hole = segments.holeAfter(segment);
  if (hole) throw new DamagedRangeError(hole);
}

function assertUnchanged(segment: Segment, version: number): void {
  if (segment.version !== version) throw new SegmentChangedError();
}
