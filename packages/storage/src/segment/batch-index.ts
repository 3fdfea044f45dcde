import { countLeading, countWhile } from '../search.ts';
import {
  type Boundary,
  boundaryAfter,
  decodeBoundary,
  encodeBoundaries,
  ENTRY_BYTES,
  isPredictable,
  startBoundary,
} from './boundary.ts';
import { type FileHandle, type FilePool, pathOf } from './file-pool.ts';

/** A block is what lies between two entries: one batch, or several that take at most this much. */
export const MAX_BLOCK_BYTES = 4096;
const MAX_UNWRITTEN_ENTRIES = 1024;

export class DamagedIndexError extends Error {
  override readonly name = 'DamagedIndexError';
}

/**
 * Some of a segment's boundaries, by which batches are found and verified. Positions, offsets and timestamps
 * all ascend, so one file serves every search. Each entry has a checksum of its own, so that damage to the
 * index never passes for damage to the batches.
 */
export class BatchIndex {
  readonly handle: FileHandle;
  readonly #pool: FilePool;
  readonly #start: Boundary;
  #end: Boundary;
  #lastEntryPosition = 0;
  #storedCount = 0;
  #recent: Boundary[] = [];
  #hasUnwrittenConfirmation = false;

  constructor(pool: FilePool, handle: FileHandle, baseOffset: number) {
    this.#pool = pool;
    this.handle = handle;
    this.#start = this.#end = startBoundary(baseOffset);
  }

  /** After the last batch. It need not be an entry yet. */
  get end(): Boundary {
    return this.#end;
  }

  /** Most entries can wait for a flush, since recovery makes them again from the batches. A confirmation cannot. */
  get isWriteDue(): boolean {
    return this.#hasUnwrittenConfirmation || this.#recent.length >= MAX_UNWRITTEN_ENTRIES;
  }

  /** Adopts the file's first entries, up to an offset. It stops early if it meets a damaged one. */
  load(maxOffset: number): void {
    const count = Math.floor((this.#pool.disk.status(pathOf(this.handle))?.sizeBytes ?? 0) / ENTRY_BYTES);
    const isWanted = (slot: number): boolean => (this.#readEntry(slot)?.offset ?? NaN) <= maxOffset;
    this.#recent = [];
    this.#storedCount = count > 0 && isWanted(count - 1) ? count : countWhile(count, isWanted);
    this.#end = this.#entryAt(this.#storedCount - 1);
    this.#lastEntryPosition = this.#end.position;
  }

  /** The checksums, by position, in the file's further entries. Undefined if the file cannot be relied on. */
  readConfirmations(): Map<number, number> | undefined {
    if (!this.#pool.disk.status(pathOf(this.handle))) return undefined;
    const file = this.#pool.open(this.handle);
    const storedBytes = this.#storedCount * ENTRY_BYTES;
    const bytes = file.readSync(storedBytes, Math.max(file.sizeBytes() - storedBytes, 0));
    const confirmations = new Map<number, number>();
    for (let start = 0; start < bytes.length; start += ENTRY_BYTES) {
      const entry = decodeBoundary(bytes, start, this.#start.offset);
      if (!entry) return undefined;
      confirmations.set(entry.position, entry.checksum);
    }
    return this.#storedCount + confirmations.size > 0 ? confirmations : undefined;
  }

  /** A batch whose offset or epoch cannot be predicted gets an entry straight after it: its confirmation. */
  add(batch: Buffer, intervalBytes: number): void {
    const before = this.#end;
    const blockBytes = before.position + batch.length - this.#lastEntryPosition;
    if (blockBytes > Math.min(intervalBytes, MAX_BLOCK_BYTES)) this.endBlock();
    this.#end = boundaryAfter(before, batch);
    if (isPredictable(before, batch)) return;
    this.endBlock();
    this.#hasUnwrittenConfirmation = true;
  }

  endBlock(): void {
    if (this.#end.position === this.#lastEntryPosition) return;
    this.#recent.push(this.#end);
    this.#lastEntryPosition = this.#end.position;
  }

  /** Makes a block of bytes that are not batches. It never verifies. */
  skipTo(position: number, offset: number): void {
    this.endBlock();
    this.#end = { ...this.#end, position, offset };
    this.endBlock();
  }

  /** The last boundary to pass a test that holds up to some point, or else the start. Throws DamagedIndexError. */
  floor(passes: (boundary: Boundary) => boolean): Boundary {
    return passes(this.#end) ? this.#end : this.#entryAt(this.#countWhile(passes) - 1);
  }

  /** The end of the block that starts here. Throws DamagedIndexError. */
  after({ position }: Boundary): Boundary {
    return this.#entryAt(this.#countWhile((entry) => entry.position <= position));
  }

  /** The file follows at the next write. Throws DamagedIndexError, unless `end` is the start. */
  truncateTo(end: Boundary = this.#start): void {
    const count = end.position === 0 ? 0 : this.#countWhile((entry) => entry.position <= end.position);
    this.#lastEntryPosition = this.#entryAt(count - 1).position;
    this.#storedCount = Math.min(this.#storedCount, count);
    this.#recent.length = count - this.#storedCount;
    this.#end = end;
  }

  /** Makes the whole segment one block. */
  replaceWith(end: Boundary): void {
    this.truncateTo();
    this.#end = end;
  }

  /** It cuts the file last, so that no crash takes a confirmation that the file held before. */
  write(): void {
    const file = this.#pool.open(this.handle);
    if (this.#recent.length > 0) {
      file.write([encodeBoundaries(this.#recent, this.#start.offset)], this.#storedCount * ENTRY_BYTES);
    }
    this.#storedCount += this.#recent.length;
    this.#recent = [];
    this.#hasUnwrittenConfirmation = false;
    if (file.sizeBytes() > this.#storedCount * ENTRY_BYTES) file.truncate(this.#storedCount * ENTRY_BYTES);
  }

  /** Readers near the end find their place in memory. */
  #countWhile(passes: (entry: Boundary) => boolean): number {
    const recentCount = countLeading(this.#recent, passes);
    if (recentCount > 0) return this.#storedCount + recentCount;
    return countWhile(this.#storedCount, (slot) => passes(this.#entryAt(slot)));
  }

  /** The start comes before the first entry, and the end after the last. */
  #entryAt(slot: number): Boundary {
    if (slot < 0) return this.#start;
    if (slot >= this.#storedCount) return this.#recent[slot - this.#storedCount] ?? this.#end;
    const entry = this.#readEntry(slot);
    if (!entry) throw new DamagedIndexError(`${pathOf(this.handle)} is damaged`);
    return entry;
  }

  #readEntry(slot: number): Boundary | undefined {
    const bytes = this.#pool.open(this.handle).readSync(slot * ENTRY_BYTES, ENTRY_BYTES);
    return decodeBoundary(bytes, 0, this.#start.offset);
  }
}
