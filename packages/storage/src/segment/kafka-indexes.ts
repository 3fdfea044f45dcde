import { batchLastOffset, batchMaxTimestamp } from '@odradek/protocol';
import { countWhile } from '../search.ts';
import { NO_TIMESTAMP } from './boundary.ts';
import { fileNameFor, OFFSET_INDEX_SUFFIX, TIME_INDEX_SUFFIX } from './file-names.ts';
import { pathOf, type FileHandle, type FilePool } from './file-pool.ts';

const VALUE_BYTES = 4;

interface IndexEntry {
  readonly key: number;
  readonly value: number;
}

/**
 * A segment's two sparse indexes in Kafka's formats, for Kafka's tools. One maps a batch's last offset to its
 * position, and the other the greatest timestamp so far to the batch that had it. They have no checksums, so
 * the broker never finds a record by them, and does not sync them.
 */
export class KafkaIndexes {
  readonly #baseOffset: number;
  readonly #offsets: IndexFile;
  readonly #times: IndexFile;
  #latest: IndexEntry = { key: NO_TIMESTAMP, value: 0 };
  #indexedTimestamp = NO_TIMESTAMP;
  #indexedPosition = 0;
  #hasFiles = false;

  constructor(pool: FilePool, folder: FileHandle['folder'], baseOffset: number, suffix: string) {
    const handle = (kind: string): FileHandle => ({ folder, name: fileNameFor(baseOffset, kind + suffix) });
    this.#baseOffset = baseOffset;
    this.#offsets = new IndexFile(pool, handle(OFFSET_INDEX_SUFFIX), 4);
    this.#times = new IndexFile(pool, handle(TIME_INDEX_SUFFIX), 8);
  }

  get handles(): FileHandle[] {
    return [this.#offsets.handle, this.#times.handle];
  }

  /** Whether the files have yet to be made, and would hold no position: the segment is within its first interval. */
  get canWait(): boolean {
    return !this.#hasFiles && this.#indexedPosition === 0;
  }

  /** Whether another entry would take either file beyond `maxBytes`. */
  isFull(maxBytes: number): boolean {
    return this.#offsets.isFull(maxBytes) || this.#times.isFull(maxBytes);
  }

  /** Takes on the files of a segment that was found on disk. */
  adoptFiles(): void {
    this.#hasFiles = true;
    this.#offsets.adoptFile();
    this.#times.adoptFile();
  }

  add(batch: Buffer, position: number, intervalBytes: number): void {
    const relativeOffset = batchLastOffset(batch) - this.#baseOffset;
    const timestamp = Math.min(batchMaxTimestamp(batch), Number.MAX_SAFE_INTEGER);
    if (timestamp > this.#latest.key) this.#latest = { key: timestamp, value: relativeOffset };
    if (position - this.#indexedPosition <= intervalBytes) return;
    this.#offsets.append({ key: relativeOffset, value: position });
    this.#indexedPosition = position;
    this.#indexLatest();
  }

  /** The files follow at the next write. */
  truncateTo(offset: number): void {
    const relativeOffset = offset - this.#baseOffset;
    this.#indexedPosition = this.#offsets.keepWhile(({ key }) => key < relativeOffset)?.value ?? 0;
    this.#latest = this.#times.keepWhile(({ value }) => value < relativeOffset) ?? {
      key: NO_TIMESTAMP,
      value: 0,
    };
    this.#indexedTimestamp = this.#latest.key;
  }

  write(): void {
    this.#indexLatest();
    this.#hasFiles = true;
    this.#offsets.write();
    this.#times.write();
  }

  #indexLatest(): void {
    if (this.#latest.key <= this.#indexedTimestamp) return;
    this.#times.append(this.#latest);
    this.#indexedTimestamp = this.#latest.key;
  }
}

/** Entries of a big-endian key and a 32-bit value. New ones stay in memory until the next write. */
class IndexFile {
  readonly handle: FileHandle;
  readonly #pool: FilePool;
  readonly #keyBytes: 4 | 8;
  readonly #entryBytes: number;
  /** Undefined until it is needed, for a file that was found. */
  #knownCount: number | undefined = 0;
  #recent: IndexEntry[] = [];

  constructor(pool: FilePool, handle: FileHandle, keyBytes: 4 | 8) {
    this.#pool = pool;
    this.handle = handle;
    this.#keyBytes = keyBytes;
    this.#entryBytes = keyBytes + VALUE_BYTES;
  }

  get #storedCount(): number {
    return (this.#knownCount ??= Math.floor(
      (this.#pool.disk.status(pathOf(this.handle))?.sizeBytes ?? 0) / this.#entryBytes,
    ));
  }

  isFull(maxBytes: number): boolean {
    const count = this.#storedCount + this.#recent.length;
    return count > 0 && (count + 1) * this.#entryBytes > maxBytes;
  }

  adoptFile(): void {
    this.#knownCount = undefined;
  }

  append(entry: IndexEntry): void {
    this.#recent.push(entry);
  }

  /** Forgets the first entry that fails the test, and all after it. Returns the last that stays. */
  keepWhile(passes: (entry: IndexEntry) => boolean): IndexEntry | undefined {
    const count = countWhile(this.#storedCount + this.#recent.length, (slot) => passes(this.#entryAt(slot)));
    this.#knownCount = Math.min(this.#storedCount, count);
    this.#recent.length = count - this.#knownCount;
    return count === 0 ? undefined : this.#entryAt(count - 1);
  }

  write(): void {
    const bytes = Buffer.allocUnsafe(this.#recent.length * this.#entryBytes);
    let position = 0;
    for (const { key, value } of this.#recent) {
      position =
        this.#keyBytes === 4
          ? bytes.writeInt32BE(key, position)
          : bytes.writeBigInt64BE(BigInt(key), position);
      position = bytes.writeInt32BE(value, position);
    }
    const storedBytes = this.#storedCount * this.#entryBytes;
    const file = this.#pool.open(this.handle);
    if (file.sizeBytes() > storedBytes) file.truncate(storedBytes);
    if (bytes.length > 0) file.write([bytes], storedBytes);
    this.#pool.close(this.handle);
    this.#knownCount = this.#storedCount + this.#recent.length;
    this.#recent = [];
  }

  #entryAt(slot: number): IndexEntry {
    const recent = slot >= this.#storedCount ? this.#recent[slot - this.#storedCount] : undefined;
    if (recent) return recent;
    const read = this.#pool.open(this.handle).readSync(slot * this.#entryBytes, this.#entryBytes);
    // The file may have been cut since it was counted.
    const bytes = Buffer.concat([read], this.#entryBytes);
    return {
      key: this.#keyBytes === 4 ? bytes.readInt32BE(0) : Number(bytes.readBigInt64BE(0)),
      value: bytes.readInt32BE(this.#keyBytes),
    };
  }
}
