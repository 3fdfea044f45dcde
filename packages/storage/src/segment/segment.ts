import {
  BATCH_HEADER_BYTES,
  batchLastOffset,
  batchMaxTimestamp,
  batchSizeBytes,
  ErrorCode,
  isBatchIntact,
  KafkaError,
} from '@odradek/protocol';
import { joinAdjacent, leadingBatches } from './batches.ts';
import { fileNameFor, LOG_SUFFIX } from './file-names.ts';
import { pathOf, type FileHandle, type FilePool } from './file-pool.ts';
import { SegmentIndex } from './segment-index.ts';

/** Indexes hold offsets as 32-bit distances from the segment's base offset. */
const MAX_RELATIVE_OFFSET = 2 ** 31 - 1;
const SCAN_CHUNK_BYTES = 1024 * 1024;
const SEEK_CHUNK_BYTES = 8 * 1024;

/** The segment was truncated, replaced or closed under an asynchronous reader. */
export class SegmentChangedError extends Error {
  override readonly name = 'SegmentChangedError';
}

/** A file of batches and its indexes. It has no file until it has a batch. */
export class Segment {
  readonly baseOffset: number;
  readonly index: SegmentIndex;
  readonly handle: FileHandle;
  readonly #pool: FilePool;
  #sizeBytes = 0;
  #hasFile = false;
  #version = 0;
  #isRetired = false;
  #firstTimestamp: number | undefined;
  /** Where the last read ended, which spares a sequential reader the search. */
  #cursor: { readonly offset: number; readonly position: number } | undefined;

  constructor(pool: FilePool, folder: FileHandle['folder'], baseOffset: number, suffix = '') {
    this.#pool = pool;
    this.baseOffset = baseOffset;
    this.handle = { folder, name: fileNameFor(baseOffset, LOG_SUFFIX + suffix) };
    this.index = new SegmentIndex(pool, folder, baseOffset, suffix);
  }

  get sizeBytes(): number {
    return this.#sizeBytes;
  }

  /** Changes whenever bytes that were readable stop being so. */
  get version(): number {
    return this.#version;
  }

  get handles(): FileHandle[] {
    return this.#hasFile ? [this.handle, ...this.index.handles] : [];
  }

  /** The greatest timestamp of the first batch, from which a segment's age is counted. */
  get firstTimestamp(): number | undefined {
    if (this.#sizeBytes < BATCH_HEADER_BYTES) return undefined;
    this.#firstTimestamp ??= batchMaxTimestamp(this.#pool.open(this.handle).readSync(0, BATCH_HEADER_BYTES));
    return this.#firstTimestamp;
  }

  /** The greatest timestamp, or the time of the last write where records carry none. */
  get lastTimestamp(): number {
    if (this.index.maxTimestamp >= 0 || !this.#hasFile) return this.index.maxTimestamp;
    return this.#pool.disk.status(pathOf(this.handle))?.modifiedAtMs ?? 0;
  }

  canHold(offset: number): boolean {
    return offset - this.baseOffset <= MAX_RELATIVE_OFFSET;
  }

  /** Takes on an existing file as it is. */
  adoptFile(): void {
    const status = this.#pool.disk.status(pathOf(this.handle));
    this.#hasFile = status !== undefined;
    this.#sizeBytes = status?.sizeBytes ?? 0;
  }

  append(batches: readonly Buffer[], indexIntervalBytes: number): void {
    this.#pool.open(this.handle).write(joinAdjacent(batches), this.#sizeBytes);
    this.#hasFile = true;
    for (const batch of batches) {
      if (this.#sizeBytes === 0) this.#firstTimestamp = batchMaxTimestamp(batch);
      this.index.add(batch, this.#sizeBytes, indexIntervalBytes);
      this.#sizeBytes += batch.length;
    }
  }

  /** Reads synchronously, and stops at the first thing that is not framed as a batch. */
  *scan(fromPosition: number, chunkBytes = SCAN_CHUNK_BYTES): Generator<Buffer> {
    let wantedBytes = chunkBytes;
    for (let position = fromPosition; position + BATCH_HEADER_BYTES <= this.#sizeBytes;) {
      const leftBytes = this.#sizeBytes - position;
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

  /** The position of the first batch that reaches `offset`, or the size if there is none. */
  async locate(offset: number): Promise<number> {
    if (this.#cursor?.offset === offset) return this.#cursor.position;
    if (offset <= this.baseOffset) return 0;
    this.#assertReadable(this.#version);
    // An index has no checksum. One that points beyond the batch would make a reader skip records.
    const indexed = this.index.positionBefore(offset);
    let position = indexed < this.#sizeBytes ? indexed : 0;
    for (let isIndexed = position > 0; position < this.#sizeBytes; isIndexed = false) {
      const chunk = await this.#read(position, SEEK_CHUNK_BYTES);
      if (isIndexed && batchLastOffset(chunk) > offset) {
        position = 0;
        continue;
      }
      const chunkPosition = position;
      do {
        if (batchLastOffset(chunk, position - chunkPosition) >= offset) return position;
        position += this.#checkedSize(chunk, position - chunkPosition, position);
      } while (position + BATCH_HEADER_BYTES <= chunkPosition + chunk.length);
    }
    return position;
  }

  /** The whole batches that fit in `maxBytes` from a position inside the segment. */
  async readBatches(position: number, maxBytes: number, atLeastOneBatch: boolean): Promise<Buffer[]> {
    const chunk = await this.#read(position, Math.max(maxBytes, BATCH_HEADER_BYTES));
    const firstBytes = this.#checkedSize(chunk, 0, position);
    if (firstBytes <= maxBytes) return leadingBatches(chunk);
    return atLeastOneBatch ? [await this.#read(position, firstBytes)] : [];
  }

  noteReadUpTo(offset: number, position: number): void {
    this.#cursor = { offset, position };
  }

  /** Drops every batch that reaches `offset`, and returns the new end offset. `trimFile` makes the file follow. */
  truncateTo(offset: number): number {
    let position = this.index.truncateTo(offset);
    if (position !== 0 && !this.#hasBatchBefore(offset, position)) {
      this.index.clear();
      position = 0;
    }
    let endOffset = this.baseOffset;
    for (const batch of this.scan(position, SEEK_CHUNK_BYTES)) {
      if (batchLastOffset(batch) >= offset) break;
      this.index.noteTimestamp(batch);
      position += batch.length;
      endOffset = batchLastOffset(batch) + 1;
    }
    this.shrinkTo(position);
    return endOffset;
  }

  shrinkTo(sizeBytes: number): void {
    this.#sizeBytes = sizeBytes;
    this.#cursor = undefined;
    this.#version++;
  }

  trimFile(): void {
    if (this.#hasFile) this.#pool.open(this.handle).truncate(this.#sizeBytes);
  }

  async syncBatches(): Promise<void> {
    if (this.#hasFile) await this.#pool.open(this.handle).sync();
  }

  writeIndexes(): void {
    if (this.#hasFile) this.index.write();
  }

  async syncIndexes(): Promise<void> {
    if (!this.#hasFile) return;
    await Promise.all(this.index.handles.map(async (handle) => this.#pool.open(handle).sync()));
  }

  closeFiles(): void {
    for (const handle of [this.handle, ...this.index.handles]) this.#pool.close(handle);
  }

  /** Turns readers away for good, so that none opens a file that has been removed. */
  retire(): void {
    this.#isRetired = true;
    this.#version++;
    this.closeFiles();
  }

  /** Whether the index is right about a position. Cutting at a wrong one would destroy batches that must stay. */
  #hasBatchBefore(offset: number, position: number): boolean {
    const [batch] = position > 0 ? this.scan(position, SEEK_CHUNK_BYTES) : [];
    return batch !== undefined && isBatchIntact(batch) && batchLastOffset(batch) < offset;
  }

  async #read(position: number, maxBytes: number): Promise<Buffer> {
    const version = this.#version;
    this.#assertReadable(version);
    const lengthBytes = Math.min(maxBytes, this.#sizeBytes - position);
    const bytes = await this.#pool.open(this.handle).read(position, lengthBytes);
    this.#assertReadable(version);
    if (bytes.length < Math.max(lengthBytes, BATCH_HEADER_BYTES)) throw this.#corruptAt(position);
    return bytes;
  }

  #assertReadable(version: number): void {
    if (this.#isRetired || version !== this.#version) throw new SegmentChangedError();
  }

  #checkedSize(chunk: Buffer, chunkPosition: number, position: number): number {
    const sizeBytes = batchSizeBytes(chunk, chunkPosition);
    if (sizeBytes < BATCH_HEADER_BYTES || position + sizeBytes > this.#sizeBytes) {
      throw this.#corruptAt(position);
    }
    return sizeBytes;
  }

  #corruptAt(position: number): KafkaError {
    const message = `${pathOf(this.handle)} has no valid batch at position ${position}`;
    return new KafkaError(ErrorCode.CORRUPT_MESSAGE, message);
  }
}
