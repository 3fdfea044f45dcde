import { crc32c, ErrorCode, KafkaError, readInt64, writeInt64 } from '@odradek/protocol';
import type { LogFolder } from '../directory/log-folder.ts';
import type { AbortedTransaction } from '../log.ts';
import { countLeading } from '../search.ts';
import { fileNameFor, TRANSACTION_INDEX_SUFFIX } from '../segment/file-names.ts';

export const ENTRIES_PER_FILE = 256;
/** As in Kafka: a version, which is 0, and four offsets and ids. */
const ENTRY_BYTES = 34;

/** The file counts for nothing from now on, so a replay of the producer state makes it anew. */
export class DamagedAbortedIndexError extends KafkaError {}

export interface AbortedEntry extends AbortedTransaction {
  /** Every transaction that began below it had ended by this one's marker, so a search can stop there. */
  readonly lastStableOffset: number;
}

export interface IndexFileSummary {
  /** Of its last entry. It names the file. */
  readonly lastOffset: number;
  readonly checksum: number;
}

export interface AbortedIndexContents {
  readonly files: readonly IndexFileSummary[];
  readonly recent: readonly AbortedEntry[];
}

/**
 * A log's aborted transactions, in the order of their markers. The latest are in memory, and the rest in files
 * that never change. A producer snapshot holds the former and vouches for the latter, so the index is restored,
 * rewound and rebuilt along with the producers.
 */
export class AbortedIndex {
  readonly #folder: LogFolder;
  #files: IndexFileSummary[];
  #recent: AbortedEntry[] = [];

  /** The files that were found count for nothing until `restore` has checked them. */
  constructor(folder: LogFolder, foundOffsets: readonly number[]) {
    this.#folder = folder;
    this.#files = foundOffsets.map((lastOffset) => ({ lastOffset, checksum: NaN }));
  }

  get contents(): AbortedIndexContents {
    return { files: this.#files, recent: this.#recent };
  }

  add(entry: AbortedEntry): void {
    this.#recent.push(entry);
  }

  /** Those that end at or after `fromOffset` and begin before `upToOffset`, by first offset. */
  overlapping(fromOffset: number, upToOffset: number): AbortedTransaction[] {
    const found: AbortedTransaction[] = [];
    for (const entry of this.#entriesFrom(fromOffset)) {
      if (entry.firstOffset < upToOffset) found.push(entry);
      if (entry.lastStableOffset >= upToOffset) break;
    }
    return found.sort((a, b) => a.firstOffset - b.firstOffset);
  }

  /** Moves entries from memory into as many files as they fill, and returns the paths to sync. */
  writeFullFiles(): string[] {
    const paths: string[] = [];
    for (let end = ENTRIES_PER_FILE; end <= this.#recent.length; end += ENTRIES_PER_FILE) {
      const bytes = encodeEntries(this.#recent.slice(end - ENTRIES_PER_FILE, end));
      const file = {
        lastOffset: (this.#recent[end - 1] as AbortedEntry).lastOffset,
        checksum: crc32c(bytes),
      };
      this.#folder.prepareChange();
      this.#folder.disk.writeFile(this.#pathOf(file), bytes);
      this.#files.push(file);
      paths.push(this.#pathOf(file));
    }
    this.#recent.splice(0, paths.length * ENTRIES_PER_FILE);
    return paths;
  }

  /** Returns false, having changed nothing, if a file that reaches `neededFromOffset` is missing or damaged. */
  restore({ files, recent }: AbortedIndexContents, neededFromOffset: number): boolean {
    const needed = files.filter(({ lastOffset }) => lastOffset >= neededFromOffset);
    const checked = new Map(this.#files.map(({ lastOffset, checksum }) => [lastOffset, checksum]));
    if (!needed.every((file) => checked.get(file.lastOffset) === file.checksum || this.#read(file)))
      return false;
    this.#keepFiles(needed);
    this.#recent = recent.filter(({ lastOffset }) => lastOffset >= neededFromOffset);
    return true;
  }

  /** No crash may bring back aborted records below `offset`. */
  removeBelow(offset: number): void {
    this.#keepFiles(this.#files.filter(({ lastOffset }) => lastOffset >= offset));
    this.#recent = this.#recent.filter(({ lastOffset }) => lastOffset >= offset);
  }

  *#entriesFrom(offset: number): Generator<AbortedEntry> {
    const isBefore = ({ lastOffset }: { lastOffset: number }): boolean => lastOffset < offset;
    for (const file of this.#files.slice(countLeading(this.#files, isBefore))) {
      const bytes = this.#read(file);
      if (!bytes) {
        this.#files = this.#files.map((each) => (each === file ? { ...file, checksum: NaN } : each));
        throw new DamagedAbortedIndexError(ErrorCode.CORRUPT_MESSAGE, `${this.#pathOf(file)} is damaged`);
      }
      yield* decodeEntries(bytes).filter((entry) => !isBefore(entry));
    }
    for (let index = countLeading(this.#recent, isBefore); index < this.#recent.length; index++) {
      yield this.#recent[index] as AbortedEntry;
    }
  }

  #read(file: IndexFileSummary): Buffer | undefined {
    const bytes = this.#folder.disk.readFile(this.#pathOf(file));
    return bytes && crc32c(bytes) === file.checksum ? bytes : undefined;
  }

  #keepFiles(kept: IndexFileSummary[]): void {
    const keptOffsets = new Set(kept.map(({ lastOffset }) => lastOffset));
    for (const file of this.#files.filter(({ lastOffset }) => !keptOffsets.has(lastOffset))) {
      this.#folder.prepareChange();
      this.#folder.disk.removeFile(this.#pathOf(file));
    }
    this.#files = kept;
  }

  #pathOf({ lastOffset }: IndexFileSummary): string {
    return this.#folder.pathOf(fileNameFor(lastOffset, TRANSACTION_INDEX_SUFFIX));
  }
}

function encodeEntries(entries: readonly AbortedEntry[]): Buffer {
  const bytes = Buffer.alloc(entries.length * ENTRY_BYTES);
  for (const [index, entry] of entries.entries()) {
    const position = index * ENTRY_BYTES;
    writeInt64(bytes, entry.producerId, position + 2);
    writeInt64(bytes, entry.firstOffset, position + 10);
    writeInt64(bytes, entry.lastOffset, position + 18);
    writeInt64(bytes, entry.lastStableOffset, position + 26);
  }
  return bytes;
}

function decodeEntries(bytes: Buffer): AbortedEntry[] {
  return Array.from({ length: bytes.length / ENTRY_BYTES }, (_, index) => ({
    producerId: readInt64(bytes, index * ENTRY_BYTES + 2),
    firstOffset: readInt64(bytes, index * ENTRY_BYTES + 10),
    lastOffset: readInt64(bytes, index * ENTRY_BYTES + 18),
    lastStableOffset: readInt64(bytes, index * ENTRY_BYTES + 26),
  }));
}
