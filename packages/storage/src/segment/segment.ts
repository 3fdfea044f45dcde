import {
  BATCH_HEADER_BYTES,
  batchBaseOffset,
  batchLastOffset,
  batchLeaderEpoch,
  batchSizeBytes,
  isBatchIntact,
} from '@odradek/protocol';
import { DamagedRangeError } from '../damage.ts';
import type { OffsetRange } from '../log.ts';
import { BatchIndex, DamagedIndexError, MAX_BLOCK_BYTES } from './batch-index.ts';
import { joinAdjacent, leadingBatches } from './batches.ts';
import { type Boundary, boundaryAfter, haveHeaders, isPredictable } from './boundary.ts';
import { BATCH_INDEX_SUFFIX, fileNameFor, LOG_SUFFIX } from './file-names.ts';
import { type FileHandle, type FilePool, pathOf } from './file-pool.ts';
import { KafkaIndexes } from './kafka-indexes.ts';
import { type Extent, type ReadRequest, verifiedBatches } from './verification.ts';

/** Indexes hold offsets as 32-bit distances from the segment's base offset. */
const MAX_RELATIVE_OFFSET = 2 ** 31 - 1;
const SCAN_CHUNK_BYTES = 1024 * 1024;

/** The segment was truncated, replaced or closed under an asynchronous reader. */
export class SegmentChangedError extends Error {
  override readonly name = 'SegmentChangedError';
}

/** A file of batches, and the index that says what the file should hold. It has no file until it has a batch. */
export class Segment {
  readonly baseOffset: number;
  readonly handle: FileHandle;
  readonly #pool: FilePool;
  readonly #index: BatchIndex;
  readonly #kafkaIndexes: KafkaIndexes;
  #hasFile = false;
  #isIndexSynced = true;
  #version = 0;
  #isRetired = false;
  #firstTimestamp: number | undefined;

  constructor(pool: FilePool, folder: FileHandle['folder'], baseOffset: number, suffix = '') {
    const handle = (kind: string): FileHandle => ({ folder, name: fileNameFor(baseOffset, kind + suffix) });
    this.#pool = pool;
    this.baseOffset = baseOffset;
    this.handle = handle(LOG_SUFFIX);
    this.#index = new BatchIndex(pool, handle(BATCH_INDEX_SUFFIX), baseOffset);
    this.#kafkaIndexes = new KafkaIndexes(pool, folder, baseOffset, suffix);
  }

  /** As written, whatever has become of the file. */
  get sizeBytes(): number {
    return this.#index.end.position;
  }

  get endOffset(): number {
    return this.#index.end.offset;
  }

  /** What is at the file's path now. */
  get fileBytes(): number {
    return this.#hasFile ? (this.#pool.disk.status(pathOf(this.handle))?.sizeBytes ?? 0) : 0;
  }

  /** Changes whenever bytes that were readable stop being so. */
  get version(): number {
    return this.#version;
  }

  get handles(): FileHandle[] {
    return this.#hasFile ? [this.handle, this.#index.handle, ...this.#kafkaIndexes.handles] : [];
  }

  /** The greatest timestamp of the first batch, from which a segment's age is counted. */
  get firstTimestamp(): number | undefined {
    if (this.sizeBytes === 0) return undefined;
    this.#firstTimestamp ??= this.#search((index) => index.after(index.floor(() => false)).maxTimestamp);
    return this.#firstTimestamp;
  }

  get maxTimestamp(): number {
    return this.#index.end.maxTimestamp;
  }

  /** The greatest timestamp, or the time of the last write where records carry none. */
  get lastTimestamp(): number {
    if (this.maxTimestamp >= 0 || !this.#hasFile) return this.maxTimestamp;
    return this.#pool.disk.status(pathOf(this.handle))?.modifiedAtMs ?? 0;
  }

  canHold(offset: number): boolean {
    return offset - this.baseOffset <= MAX_RELATIVE_OFFSET;
  }

  isIndexFull(maxBytes: number): boolean {
    return this.#kafkaIndexes.isFull(maxBytes);
  }

  append(batches: readonly Buffer[], indexIntervalBytes: number): void {
    this.#pool.open(this.handle).write(joinAdjacent(batches), this.sizeBytes);
    this.#hasFile = true;
    for (const batch of batches) this.#add(batch, indexIntervalBytes);
    if (this.#index.isWriteDue) this.#writeIndex();
  }

  /** An offset that is not after the first batch to reach `timestamp`. */
  offsetBefore(timestamp: number): number {
    return this.#search((index) => index.floor(({ maxTimestamp }) => maxTimestamp < timestamp).offset);
  }

  /** Verified batches, from an offset below the segment's end. Throws DamagedRangeError if the first is damaged. */
  async read(request: ReadRequest): Promise<Buffer[]> {
    const version = this.#version;
    this.#assertReadable(version);
    const extent = this.#extentFor(request);
    const { from, to } = extent;
    if (to === from) return [];
    const bytes = await this.#pool.open(this.handle).read(from.position, to.position - from.position);
    this.#assertReadable(version);
    return this.#verify(bytes, extent, request);
  }

  /** Like `read`, synchronously, and for as much as is convenient. */
  readSync(fromOffset: number): Buffer[] {
    const request = { fromOffset, upToOffset: Infinity, maxBytes: SCAN_CHUNK_BYTES, atLeastOneBatch: true };
    const extent = this.#extentFor(request);
    return this.#verify(this.#readExtent(extent), extent, request);
  }

  /**
   * Drops every batch that reaches `offset`. `trimFile` makes the file follow. Returns false if damage hides
   * where they begin: the segment then ends before the damage.
   */
  truncateTo(offset: number): boolean {
    const from = this.#search((index) => index.floor((boundary) => boundary.offset <= offset));
    let [end, isExact] = [from, true];
    if (from.offset < offset && offset < this.endOffset) {
      const to = this.#search((index) => index.after(from));
      const batches = leadingBatches(this.#readExtent({ from, to }));
      isExact = haveHeaders(batches, from, to);
      const kept = isExact ? batches.filter((batch) => batchLastOffset(batch) < offset) : [];
      end = kept.reduce(boundaryAfter, from);
    }
    this.#search((index) => index.truncateTo(end));
    this.#kafkaIndexes.truncateTo(end.offset);
    this.#firstTimestamp = undefined;
    this.#version++;
    return isExact;
  }

  trimFile(): void {
    if (this.#hasFile) this.#pool.open(this.handle).truncate(this.sizeBytes);
  }

  /** Afterwards the index file ends where the segment does. In a hurry, it makes no file that can wait. */
  writeIndexes({ isHurried = false } = {}): void {
    if (!this.#hasFile) return;
    this.#index.endBlock();
    this.#writeIndex();
    if (!isHurried || !this.#kafkaIndexes.canWait) this.#kafkaIndexes.write();
  }

  /** The batches, and what has been written of the index. */
  async sync(): Promise<void> {
    if (!this.#hasFile) return;
    const handles = this.#isIndexSynced ? [this.handle] : [this.handle, this.#index.handle];
    this.#isIndexSynced = true;
    await Promise.all(handles.map(async (handle) => this.#pool.open(handle).sync()));
  }

  /** Without the index. */
  async syncBatches(): Promise<void> {
    if (this.#hasFile) await this.#pool.open(this.handle).sync();
  }

  closeFiles(): void {
    for (const handle of [this.handle, this.#index.handle, ...this.#kafkaIndexes.handles])
      this.#pool.close(handle);
  }

  /** Turns readers away for good, so that none opens a file that has been removed. */
  retire(): void {
    this.#isRetired = true;
    this.#version++;
    this.closeFiles();
  }

  /** Takes on files that were found on disk. The segment counts as empty until its index is loaded. */
  adoptFiles(): void {
    this.#hasFile = true;
    this.#kafkaIndexes.adoptFiles();
  }

  /** Reads no batch. */
  loadIndex(maxOffset: number): void {
    if (this.#hasFile) this.#index.load(maxOffset);
  }

  /** The offsets that the index knows of, and that the file is too short to hold. */
  cutOffRange(): OffsetRange | undefined {
    const { fileBytes, endOffset } = this;
    if (fileBytes >= this.sizeBytes) return undefined;
    const { offset } = this.#search((index) => index.floor(({ position }) => position <= fileBytes));
    return { startOffset: offset, endOffset };
  }

  /**
   * Indexes batches that were synced, from where the index ends, and yields each. What is not a batch, or not
   * in its place, is passed over and kept.
   */
  *indexSynced(limitOffset: number, onDamage: (range: OffsetRange) => void): Generator<Buffer> {
    this.#kafkaIndexes.truncateTo(this.endOffset);
    let position = this.sizeBytes;
    for (const batch of this.scan(position)) {
      if (this.endOffset >= limitOffset) return;
      const [baseOffset, endPosition] = [batchBaseOffset(batch), position + batch.length];
      const isInPlace =
        isPredictable(this.#index.end, batch) || this.#isPlausible(batch, endPosition, limitOffset);
      if (isInPlace && this.#mayAdd(batch, limitOffset)) {
        if (position > this.sizeBytes) {
          onDamage({ startOffset: this.endOffset, endOffset: baseOffset });
          this.#index.skipTo(position, baseOffset);
        }
        this.#add(batch, MAX_BLOCK_BYTES);
      }
      position = endPosition;
      yield batch;
    }
  }

  /** Indexes batches that a crash may have torn, from where the index ends, and yields each. It stops at a fault. */
  *indexUnsynced(limitOffset: number): Generator<Buffer> {
    if (!this.#hasFile) return;
    this.#kafkaIndexes.truncateTo(this.endOffset);
    if (this.fileBytes === this.sizeBytes) return;
    const confirmations = this.#index.readConfirmations();
    this.#isIndexSynced = false;
    for (const batch of this.scan(this.sizeBytes)) {
      const { position, checksum } = boundaryAfter(this.#index.end, batch);
      const isConfirmed = confirmations?.get(position) === checksum;
      const isInPlace =
        isConfirmed ||
        isPredictable(this.#index.end, batch) ||
        (!confirmations && this.#isPlausible(batch, position, limitOffset));
      if (!isInPlace || !this.#mayAdd(batch, limitOffset)) break;
      this.#add(batch, MAX_BLOCK_BYTES);
      if (isConfirmed) this.#index.endBlock();
      yield batch;
    }
    if (!confirmations) this.#writeIndex();
  }

  /** Whatever is framed as a batch, unverified. */
  *scan(fromPosition: number): Generator<Buffer> {
    const { fileBytes } = this;
    let wantedBytes = SCAN_CHUNK_BYTES;
    for (let position = fromPosition; position + BATCH_HEADER_BYTES <= fileBytes;) {
      const leftBytes = fileBytes - position;
      const chunk = this.#pool.open(this.handle).readSync(position, Math.min(wantedBytes, leftBytes));
      const batches = leadingBatches(chunk);
      if (batches.length === 0) {
        const sizeBytes = chunk.length < BATCH_HEADER_BYTES ? 0 : batchSizeBytes(chunk);
        if (sizeBytes <= wantedBytes || sizeBytes > leftBytes) return;
        wantedBytes = sizeBytes;
      }
      for (const batch of batches) {
        yield batch;
        position += batch.length;
      }
    }
  }

  #add(batch: Buffer, intervalBytes: number): void {
    this.#kafkaIndexes.add(batch, this.sizeBytes, intervalBytes);
    this.#index.add(batch, intervalBytes);
  }

  #mayAdd(batch: Buffer, limitOffset: number): boolean {
    const lastOffset = batchLastOffset(batch);
    const isInOrder = batchBaseOffset(batch) >= this.endOffset && lastOffset < limitOffset;
    return isInOrder && this.canHold(lastOffset) && isBatchIntact(batch);
  }

  /** For want of a confirmation. Gaps and new epochs are legal, but a damaged offset or epoch clashes with its neighbours. */
  #isPlausible(batch: Buffer, endPosition: number, limitOffset: number): boolean {
    const [epoch, endOffset] = [batchLeaderEpoch(batch), batchLastOffset(batch) + 1];
    if (epoch < this.#index.end.leaderEpoch) return false;
    const next = this.#pool.open(this.handle).readSync(endPosition, BATCH_HEADER_BYTES);
    if (next.length < BATCH_HEADER_BYTES || batchSizeBytes(next) < BATCH_HEADER_BYTES) {
      return batchBaseOffset(batch) === this.endOffset || endOffset === limitOffset;
    }
    return batchBaseOffset(next) >= endOffset && batchLeaderEpoch(next) >= epoch;
  }

  #writeIndex(): void {
    this.#index.write();
    this.#isIndexSynced = false;
  }

  /** It takes in every batch that fits: the first block starts early, and the last may end late. */
  #extentFor({ fromOffset, maxBytes, atLeastOneBatch }: ReadRequest): Extent {
    return this.#search((index) => {
      const from = index.floor(({ offset }) => offset <= fromOffset);
      const maxPosition = from.position + maxBytes + 2 * MAX_BLOCK_BYTES;
      const to = index.floor(({ position }) => position <= maxPosition);
      if (to.position > from.position) return { from, to };
      return { from, to: atLeastOneBatch ? index.after(from) : from };
    });
  }

  #readExtent({ from, to }: Extent): Buffer {
    return this.#pool.open(this.handle).readSync(from.position, to.position - from.position);
  }

  #verify(bytes: Buffer, extent: Extent, request: ReadRequest): Buffer[] {
    if (extent.to.position === extent.from.position) {
      throw new DamagedRangeError({ startOffset: request.fromOffset, endOffset: this.endOffset });
    }
    return this.#search((index) => verifiedBatches(bytes, extent, request, (start) => index.after(start)));
  }

  #search<T>(search: (index: BatchIndex) => T): T {
    try {
      return search(this.#index);
    } catch (error) {
      if (!(error instanceof DamagedIndexError)) throw error;
      this.#rebuildIndex();
      return search(this.#index);
    }
  }

  /** The end is known from memory. If the batches do not lead to it, any of them may be the wrong one. */
  #rebuildIndex(): void {
    const end: Boundary = this.#index.end;
    const damage: OffsetRange[] = [];
    this.#index.truncateTo();
    const batches = this.indexSynced(end.offset, (range) => damage.push(range));
    while (!batches.next().done);
    const rebuilt = this.#index.end;
    if (rebuilt.position < end.position) this.#index.skipTo(end.position, end.offset);
    else if (rebuilt.position > end.position || (damage.length === 0 && rebuilt.checksum !== end.checksum)) {
      this.#index.replaceWith(end);
    }
    this.writeIndexes();
  }

  #assertReadable(version: number): void {
    if (this.#isRetired || version !== this.#version) throw new SegmentChangedError();
  }
}
