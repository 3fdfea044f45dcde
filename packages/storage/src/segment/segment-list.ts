import assert from 'node:assert/strict';
import { batchBaseOffset, batchLastOffset, batchMaxTimestamp } from '@odradek/protocol';
import type { LogConfig } from '../config.ts';
import type { LogFolder } from '../directory/log-folder.ts';
import { DamagedRangeError } from '../damage.ts';
import type { OffsetRange } from '../log.ts';
import { countLeading } from '../search.ts';
import type { FilePool } from './file-pool.ts';
import { Segment } from './segment.ts';

/** A gap in a compacted leader's offsets that is too wide to lie inside a segment. */
const WIDE_GAP = 2 ** 30;

/** Each segment starts where the one before ends. That is how recovery tells that nothing between was lost. */
export function continues(endOffset: number, nextBaseOffset: number): boolean {
  return nextBaseOffset === endOffset || nextBaseOffset - endOffset > WIDE_GAP;
}

/**
 * The segments of a log, oldest first. There is always one; the last, the active one, takes the appends.
 * Where batches have been lost from the files, an empty segment stands in for them.
 */
export class SegmentList {
  readonly #pool: FilePool;
  readonly #folder: LogFolder;
  #segments: Segment[];
  #endOffset: number;

  constructor(pool: FilePool, folder: LogFolder, segments: Segment[], endOffset: number) {
    this.#pool = pool;
    this.#folder = folder;
    this.#segments = segments;
    this.#endOffset = endOffset;
  }

  get all(): readonly Segment[] {
    return this.#segments;
  }

  get active(): Segment {
    return this.#at(this.#segments.length - 1);
  }

  get endOffset(): number {
    return this.#endOffset;
  }

  get sizeBytes(): number {
    return this.#segments.reduce((sum, segment) => sum + segment.sizeBytes, 0);
  }

  /** The first segment for an offset before them all. */
  holding(offset: number): Segment {
    return this.#at(this.#indexOf(offset));
  }

  /** The segment that holds `offset`, and those after it. */
  from(offset: number): Segment[] {
    return this.#segments.slice(this.#indexOf(offset));
  }

  endOffsetOf(segment: Segment): number {
    return this.#segments[this.#indexOf(segment.baseOffset) + 1]?.baseOffset ?? this.#endOffset;
  }

  /** The offsets that are missing between a segment and the next. */
  holeAfter(segment: Segment): OffsetRange | undefined {
    const [startOffset, endOffset] = [segment.endOffset, this.endOffsetOf(segment)];
    return continues(startOffset, endOffset) ? undefined : { startOffset, endOffset };
  }

  /** The verified batches that reach `fromOffset`, read synchronously. It goes on after damage. */
  *scan(fromOffset: number, onDamage: (range: OffsetRange) => void): Generator<Buffer> {
    for (const segment of this.from(fromOffset)) {
      for (let offset = Math.max(fromOffset, segment.baseOffset); offset < segment.endOffset;) {
        try {
          const batches = segment.readSync(offset);
          offset = batchLastOffset(batches.at(-1) as Buffer) + 1;
          yield* batches;
        } catch (error) {
          if (!(error instanceof DamagedRangeError)) throw error;
          onDamage(error.range);
          offset = error.range.endOffset;
        }
      }
      const hole = this.holeAfter(segment);
      if (hole) onDamage(hole);
    }
  }

  /** One write for each segment that the batches reach. */
  append(batches: readonly Buffer[], config: LogConfig): void {
    let run: Buffer[] = [];
    let sizeBytes = this.active.sizeBytes;
    let firstTimestamp = this.active.firstTimestamp;
    for (const batch of batches) {
      const timestamp = batchMaxTimestamp(batch);
      const ageMs = firstTimestamp === undefined || firstTimestamp < 0 ? 0 : timestamp - firstTimestamp;
      if (this.#mustRoll(sizeBytes + batch.length, batchLastOffset(batch), ageMs, config)) {
        this.#write(run, config);
        this.#rollFor(batchBaseOffset(batch));
        run = [];
        sizeBytes = 0;
        firstTimestamp = undefined;
      }
      run.push(batch);
      sizeBytes += batch.length;
      firstTimestamp ??= timestamp;
    }
    this.#write(run, config);
  }

  /** Whether `append` might start a new segment. */
  wouldRoll(batches: readonly Buffer[], config: LogConfig): boolean {
    let { sizeBytes, firstTimestamp } = this.active;
    return batches.some((batch) => {
      sizeBytes += batch.length;
      firstTimestamp ??= batchMaxTimestamp(batch);
      return this.#mustRoll(
        sizeBytes,
        batchLastOffset(batch),
        batchMaxTimestamp(batch) - firstTimestamp,
        config,
      );
    });
  }

  roll(): void {
    this.#rollFor(this.#endOffset);
  }

  /** Changes no file. After a cut inside damage, the log ends before the damage. */
  truncateTo(offset: number): { readonly removed: Segment[]; readonly isInDamage: boolean } {
    const hole = this.holeAfter(this.holding(offset));
    const removed = this.#segments.splice(this.#indexOf(offset) + 1);
    const isExact = this.active.truncateTo(offset);
    this.#endOffset = this.active.endOffset;
    return { removed, isInDamage: !isExact || offset > (hole?.startOffset ?? offset) };
  }

  /** Leaves a hole from the present end up to `offset`. */
  skipTo(offset: number): void {
    this.roll();
    this.#endOffset = offset;
    this.roll();
  }

  /** Changes no file. Returns all the old segments. */
  restartAt(offset: number): Segment[] {
    const removed = this.#segments;
    this.#segments = [new Segment(this.#pool, this.#folder, offset)];
    this.#endOffset = offset;
    return removed;
  }

  /** Changes no file. Returns the segments that end at or before `offset`, except the active one. */
  removeBelow(offset: number): Segment[] {
    return this.#segments.splice(0, this.#indexOf(offset));
  }

  /** Puts a compacted segment in the place of the `count` that start at its base offset. */
  replace(count: number, compacted: Segment): void {
    const first = this.#indexOf(compacted.baseOffset);
    assert(first + count < this.#segments.length, 'The active segment is never compacted');
    this.#segments.splice(first, count, compacted);
  }

  #mustRoll(sizeBytes: number, lastOffset: number, ageMs: number, config: LogConfig): boolean {
    const { baseOffset } = this.active;
    const jitterMs = Math.min(config.segmentJitterMs, config.segmentMs) * this.#jitterFraction(baseOffset);
    return (
      sizeBytes > config.segmentBytes ||
      !this.active.canHold(lastOffset) ||
      ageMs > config.segmentMs - jitterMs ||
      this.active.isIndexFull(config.segmentIndexBytes)
    );
  }

  /** Differs between segments and between logs, and stays the same across a restart. */
  #jitterFraction(baseOffset: number): number {
    return (Math.imul(this.#folder.identity.incarnation + baseOffset, 0x9e3779b1) >>> 0) / 2 ** 32;
  }

  #rollFor(nextOffset: number): void {
    if (nextOffset - this.#endOffset > WIDE_GAP) this.#endOffset = nextOffset;
    if (this.#endOffset === this.active.baseOffset) return;
    this.#segments.push(new Segment(this.#pool, this.#folder, this.#endOffset));
  }

  #write(batches: readonly Buffer[], config: LogConfig): void {
    const last = batches.at(-1);
    if (!last) return;
    if (this.active.sizeBytes === 0) {
      this.#folder.prepareChange();
      const { baseOffset } = this.active;
      if (this.#segments.length === 1 && baseOffset > 0) this.#folder.writeHint('trimmed', baseOffset);
    }
    this.active.append(batches, config.indexIntervalBytes);
    this.#endOffset = batchLastOffset(last) + 1;
  }

  #indexOf(offset: number): number {
    return Math.max(countLeading(this.#segments, (segment) => segment.baseOffset <= offset) - 1, 0);
  }

  #at(index: number): Segment {
    const segment = this.#segments[index];
    assert(segment);
    return segment;
  }
}
