import { batchLastOffset, batchMaxTimestamp } from '@odradek/protocol';
import { fileNameFor, OFFSET_INDEX_SUFFIX, TIME_INDEX_SUFFIX } from './file-names.ts';
import type { FileHandle, FilePool } from './file-pool.ts';
import { IndexFile } from './index-file.ts';

export interface IndexCounts {
  readonly offsetEntries: number;
  readonly timeEntries: number;
}

export const NO_TIMESTAMP = -1;
/** A greater timestamp would not come back from the file as the same number, or would not fit in it. */
const MAX_INDEXED_TIMESTAMP = Number.MAX_SAFE_INTEGER;

/**
 * A segment's two sparse indexes. One maps a batch's last offset to its position; the other maps the greatest
 * timestamp so far to the last offset of the first batch that had it. Offsets are relative to the segment's.
 */
export class SegmentIndex {
  readonly #baseOffset: number;
  readonly #offsets: IndexFile;
  readonly #times: IndexFile;
  #maxTimestamp = NO_TIMESTAMP;
  #offsetOfMaxTimestamp = -1;
  #indexedTimestamp = NO_TIMESTAMP;
  #indexedPosition = 0;

  constructor(pool: FilePool, folder: FileHandle['folder'], baseOffset: number, suffix: string) {
    const handle = (kind: string): FileHandle => ({ folder, name: fileNameFor(baseOffset, kind + suffix) });
    this.#baseOffset = baseOffset;
    this.#offsets = new IndexFile(pool, handle(OFFSET_INDEX_SUFFIX), 4);
    this.#times = new IndexFile(pool, handle(TIME_INDEX_SUFFIX), 8);
  }

  get handles(): FileHandle[] {
    return [this.#offsets.handle, this.#times.handle];
  }

  get counts(): IndexCounts {
    return { offsetEntries: this.#offsets.count, timeEntries: this.#times.count };
  }

  get maxTimestamp(): number {
    return this.#maxTimestamp;
  }

  isFull(maxBytes: number): boolean {
    return this.#offsets.isFull(maxBytes) || this.#times.isFull(maxBytes);
  }

  /** Adopts the files, or their first entries. False, with the indexes left empty, if they cannot be right. */
  load(segmentBytes: number, counts?: IndexCounts): boolean {
    const isSound =
      this.#offsets.load(counts?.offsetEntries) &&
      this.#times.load(counts?.timeEntries) &&
      this.#resume() &&
      this.#indexedPosition < segmentBytes;
    if (!isSound) this.clear();
    return isSound;
  }

  clear(): void {
    this.#offsets.clear();
    this.#times.clear();
    this.#resume();
  }

  add(batch: Buffer, position: number, intervalBytes: number): void {
    this.noteTimestamp(batch);
    if (position - this.#indexedPosition <= intervalBytes) return;
    this.#offsets.append(batchLastOffset(batch) - this.#baseOffset, position);
    this.#indexedPosition = position;
    this.#indexMaxTimestamp();
  }

  noteTimestamp(batch: Buffer): void {
    const timestamp = Math.min(batchMaxTimestamp(batch), MAX_INDEXED_TIMESTAMP);
    if (timestamp <= this.#maxTimestamp) return;
    this.#maxTimestamp = timestamp;
    this.#offsetOfMaxTimestamp = batchLastOffset(batch);
  }

  /** The position of a batch that is not after the one holding `offset`. */
  positionBefore(offset: number): number {
    return Math.max(this.#offsets.floor(offset - this.#baseOffset)?.value ?? 0, 0);
  }

  /** An offset that is not after the first batch to reach `timestamp`. */
  offsetBefore(timestamp: number): number {
    return this.#baseOffset + (this.#times.floor(timestamp)?.value ?? 0);
  }

  /** Returns the position from which the batches that stay must pass through `noteTimestamp` again. */
  truncateTo(offset: number): number {
    const relativeOffset = offset - this.#baseOffset;
    this.#offsets.keepWhile((entry) => entry.key < relativeOffset);
    this.#times.keepWhile((entry) => entry.value < relativeOffset);
    this.#resume();
    return this.#indexedPosition;
  }

  /** Afterwards the time index ends with the greatest timestamp, which is how `load` finds that. */
  write(): void {
    this.#indexMaxTimestamp();
    this.#offsets.write();
    this.#times.write();
  }

  #indexMaxTimestamp(): void {
    if (this.#maxTimestamp <= this.#indexedTimestamp) return;
    this.#times.append(this.#maxTimestamp, this.#offsetOfMaxTimestamp - this.#baseOffset);
    this.#indexedTimestamp = this.#maxTimestamp;
  }

  /** Carries on from the last entries, and tells whether they are plausible. */
  #resume(): boolean {
    const lastOffset = this.#offsets.last();
    const lastTime = this.#times.last();
    this.#indexedPosition = lastOffset?.value ?? 0;
    this.#maxTimestamp = this.#indexedTimestamp = lastTime?.key ?? NO_TIMESTAMP;
    this.#offsetOfMaxTimestamp = this.#baseOffset + (lastTime?.value ?? 0);
    return (!lastOffset || (lastOffset.key > 0 && lastOffset.value > 0)) && (lastTime?.value ?? 0) >= 0;
  }
}
