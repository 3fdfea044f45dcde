import { join } from 'node:path';
import { type Disk, type DiskFile, toError } from '@odradek/platform';
import { type Change, type StorePlatform, ZnodeStore } from '../store/znode-store.ts';
import { decodeJournal, encodeChange, encodeJournalStart, HEADER_LINE } from './journal-format.ts';

const MIN_COMPACTION_BYTES = 4 * 1024 * 1024;

export interface JournalOptions {
  readonly directory: string;
  /** The journal is compacted once its changes outweigh both this and its snapshot. */
  readonly minCompactionBytes?: number;
  /** For a sync or a compaction. A failed append throws instead. */
  readonly onFailure: (error: Error) => void;
}

/**
 * Keeps a store on disk. A change is written before anyone hears of it, so it survives kill -9.
 * It is synced straight afterwards, in the background.
 */
export class Journal {
  readonly store: ZnodeStore;

  readonly #disk: Disk;
  readonly #options: JournalOptions;
  readonly #path: string;
  #file: DiskFile;
  #sizeBytes: number;
  #snapshotBytes: number;
  /** While compacting: the changes that the new file's snapshot lacks. */
  #sinceSnapshot: Buffer[] | undefined;
  #isDirty = false;
  #isDirectoryDirty = true;
  #flushing: Promise<void> | undefined;

  constructor(platform: StorePlatform & { disk: Disk }, options: JournalOptions) {
    const { disk } = platform;
    this.#disk = disk;
    this.#options = options;
    this.#path = join(options.directory, 'journal');

    const bytes = disk.readFile(this.#path) ?? this.#createFile(new ZnodeStore(platform));
    const { isOlderVersion, snapshot, changes, snapshotBytes, intactBytes } = decodeJournal(
      bytes,
      this.#path,
    );
    this.store = new ZnodeStore(platform, snapshot);
    for (const change of changes) this.store.commit(change);
    this.store.onChange = (change) => this.#append(change);

    this.#file = disk.open(this.#path);
    // One digit changes. From here on an older release, which would misread an ACL, refuses the file.
    if (isOlderVersion) this.#file.write([HEADER_LINE], 0);
    if (intactBytes < bytes.length) this.#file.truncate(intactBytes);
    this.#sizeBytes = intactBytes;
    this.#snapshotBytes = snapshotBytes;
  }

  /** The store must not change after this call. */
  async close(): Promise<void> {
    await this.#flushing;
    this.#file.close();
  }

  get #temporaryPath(): string {
    return `${this.#path}.tmp`;
  }

  #createFile(empty: ZnodeStore): Buffer {
    const bytes = encodeJournalStart(empty.snapshot());
    this.#disk.makeDirectory(this.#options.directory);
    this.#disk.writeFile(this.#temporaryPath, bytes);
    this.#disk.rename(this.#temporaryPath, this.#path);
    return bytes;
  }

  #append(change: Change): void {
    const entry = encodeChange(change);
    this.#file.write([entry], this.#sizeBytes);
    this.#sizeBytes += entry.length;
    this.#sinceSnapshot?.push(entry);
    this.#isDirty = true;
    this.#flushing ??= this.#flush().catch((error: unknown) => this.#options.onFailure(toError(error)));
  }

  /** One of these runs at a time, so no sync holds the file open when it is replaced. */
  async #flush(): Promise<void> {
    const { directory, minCompactionBytes = MIN_COMPACTION_BYTES } = this.#options;
    while (this.#isDirty) {
      this.#isDirty = false;
      await this.#file.sync();
      if (this.#isDirectoryDirty) await this.#disk.syncDirectory(directory);
      this.#isDirectoryDirty = false;
      const changeBytes = this.#sizeBytes - this.#snapshotBytes;
      if (changeBytes > Math.max(minCompactionBytes, this.#snapshotBytes)) await this.#compact();
    }
    this.#flushing = undefined;
  }

  async #compact(): Promise<void> {
    const start = encodeJournalStart(this.store.snapshot());
    const later: Buffer[] = (this.#sinceSnapshot = []);
    this.#disk.writeFile(this.#temporaryPath, start);
    const replacement = this.#disk.open(this.#temporaryPath);
    try {
      await replacement.sync();
      replacement.write(later, start.length);
      this.#sizeBytes = replacement.sizeBytes();
    } finally {
      this.#sinceSnapshot = undefined;
      replacement.close();
    }
    this.#file.close();
    this.#disk.rename(this.#temporaryPath, this.#path);
    this.#file = this.#disk.open(this.#path);
    this.#snapshotBytes = start.length;
    this.#isDirty = this.#isDirectoryDirty = true;
  }
}
