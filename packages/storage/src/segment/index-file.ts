import { countWhile } from '../search.ts';
import { pathOf, type FileHandle, type FilePool } from './file-pool.ts';

export interface IndexEntry {
  readonly key: number;
  readonly value: number;
}

const VALUE_BYTES = 4;

/**
 * Ascending entries of a big-endian key and a 32-bit value: the shape of both of Kafka's indexes.
 * New entries stay in memory until the next flush; recovery rebuilds those that a crash loses.
 */
export class IndexFile {
  readonly handle: FileHandle;
  readonly #pool: FilePool;
  readonly #keyBytes: 4 | 8;
  #storedCount = 0;
  #recent: IndexEntry[] = [];

  constructor(pool: FilePool, handle: FileHandle, keyBytes: 4 | 8) {
    this.#pool = pool;
    this.handle = handle;
    this.#keyBytes = keyBytes;
  }

  get count(): number {
    return this.#storedCount + this.#recent.length;
  }

  /** Whether another entry would take the file beyond `maxBytes`. */
  isFull(maxBytes: number): boolean {
    return this.count > 0 && (this.count + 1) * this.#entryBytes > maxBytes;
  }

  get #entryBytes(): number {
    return this.#keyBytes + VALUE_BYTES;
  }

  /** Adopts the first `count` entries of the file, or all. False if the file does not have them. */
  load(count?: number): boolean {
    const status = this.#pool.disk.status(pathOf(this.handle));
    if (!status) return false;
    const found = status.sizeBytes / this.#entryBytes;
    this.#storedCount = count ?? Math.floor(found);
    return count === undefined ? Number.isInteger(found) : found >= count;
  }

  append(key: number, value: number): void {
    this.#recent.push({ key, value });
  }

  last(): IndexEntry | undefined {
    return this.count === 0 ? undefined : this.#entryAt(this.count - 1);
  }

  /** The last entry whose key is at most `key`. */
  floor(key: number): IndexEntry | undefined {
    const count = this.#countWhile((entry) => entry.key <= key);
    return count === 0 ? undefined : this.#entryAt(count - 1);
  }

  /** Forgets the first entry that fails the test, and all after it. The file follows at the next flush. */
  keepWhile(passes: (entry: IndexEntry) => boolean): void {
    const count = this.#countWhile(passes);
    this.#storedCount = Math.min(this.#storedCount, count);
    this.#recent.length = count - this.#storedCount;
  }

  clear(): void {
    this.#storedCount = 0;
    this.#recent = [];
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
    const file = this.#pool.open(this.handle);
    const storedBytes = this.#storedCount * this.#entryBytes;
    if (file.sizeBytes() > storedBytes) file.truncate(storedBytes);
    if (bytes.length > 0) file.write([bytes], storedBytes);
    this.#storedCount = this.count;
    this.#recent = [];
  }

  #countWhile(passes: (entry: IndexEntry) => boolean): number {
    return countWhile(this.count, (slot) => passes(this.#entryAt(slot)));
  }

  #entryAt(slot: number): IndexEntry {
    const recent = slot >= this.#storedCount ? this.#recent[slot - this.#storedCount] : undefined;
    if (recent) return recent;
    const bytes = this.#pool.open(this.handle).readSync(slot * this.#entryBytes, this.#entryBytes);
    return {
      key: this.#keyBytes === 4 ? bytes.readInt32BE(0) : Number(bytes.readBigInt64BE(0)),
      value: bytes.readInt32BE(this.#keyBytes),
    };
  }
}
