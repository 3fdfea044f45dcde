import { dirname, join } from 'node:path';
import { type Clock, type Disk, DiskError, type DiskFile, sleep, toError } from '@odradek/platform';
import { type Change, type StorePlatform, ZnodeStore } from '../store/znode-store.ts';
import { decodeJournal, encodeChange, encodeJournalStart, HEADER_LINE } from './journal-format.ts';

const MIN_COMPACTION_BYTES = 4 * 1024 * 1024;
const RETRY_INTERVAL_MS = 200;
/** The znodes hold the cluster secret and users' credentials. */
const OWNER_ONLY_MODE = 0o600;

export interface JournalOptions {
  readonly directory: string;
  /** A change then counts as stored once it is written: it survives kill -9, but not a loss of power. */
  readonly skipsSync?: boolean | undefined;
  /** The journal is compacted once its changes outweigh both this and its snapshot. */
  readonly minCompactionBytes?: number;
  /** `storedZxid` has risen. */
  readonly onStored: () => void;
  /** The disk refuses, as a full one does. The journal keeps trying, and `onStored` says when it has succeeded. */
  readonly onStalled: (error: DiskError) => void;
  /** A bug. Nothing more is stored. */
  readonly onFailure: (error: Error) => void;
}

/** Keeps a store on disk. The changes that arrive during one sync share the next. */
export class Journal {
  readonly store: ZnodeStore;
  /** The store runs ahead of the disk. Nobody may learn anything from it that is later than this. */
  storedZxid = -1;

  readonly #platform: { readonly disk: Disk; readonly clock: Clock };
  readonly #options: JournalOptions;
  readonly #path: string;
  /** Undefined until a new journal's first snapshot is written. */
  #file: DiskFile | undefined;
  #storedBytes = 0;
  #compactionDueBytes = 0;
  /** Kept until they are synced, since a sync that fails may have dropped them from the page cache. */
  readonly #entries: Buffer[] = [];
  #isDirectorySynced = false;
  #flushing: Promise<void> | undefined;
  #isClosed = false;

  constructor(platform: StorePlatform & { disk: Disk; clock: Clock }, options: JournalOptions) {
    const { disk } = platform;
    this.#platform = platform;
    this.#options = options;
    this.#path = join(options.directory, 'journal');

    const bytes = disk.readFile(this.#path);
    const contents = bytes && decodeJournal(bytes, this.#path);
    this.store = new ZnodeStore(platform, contents?.snapshot);
    for (const change of contents?.changes ?? []) this.store.commit(change);
    this.store.onChange = (change) => this.#append(change);

    if (contents) {
      this.#file = disk.open(this.#path);
      // One digit changes. From here on an older release, which would misread an ACL, refuses the file.
      if (contents.isOlderVersion) this.#file.write([HEADER_LINE], 0);
      if (contents.intactBytes < bytes.length) this.#file.truncate(contents.intactBytes);
      this.#storedBytes = contents.intactBytes;
      this.#planCompaction(contents.snapshotBytes);
    } else disk.makeDirectory(options.directory);
    // What a killed process wrote may still be only in the page cache.
    this.#startFlush();
  }

  /** The store must not change after this call. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#flushing;
    this.#file?.close();
  }

  get #isCompactionDue(): boolean {
    return this.#storedBytes >= this.#compactionDueBytes;
  }

  #append(change: Change): void {
    this.#entries.push(encodeChange(change));
    this.#startFlush();
  }

  #startFlush(): void {
    // A moment later, so that the requests which came in one packet are written together.
    this.#flushing ??= Promise.resolve()
      .then(() => this.#flush())
      .catch((error: unknown) => this.#options.onFailure(toError(error)));
  }

  /** One of these runs at a time, so no sync holds the file open when it is replaced. */
  async #flush(): Promise<void> {
    while (this.storedZxid < this.store.zxid || this.#isCompactionDue) {
      try {
        if (this.#isCompactionDue) await this.#compact();
        await this.#storeEntries();
      } catch (error) {
        if (!(error instanceof DiskError)) throw error;
        if (this.#isClosed) break;
        this.#options.onStalled(error);
        await sleep(this.#platform.clock, RETRY_INTERVAL_MS);
        continue;
      }
      this.#options.onStored();
    }
    this.#flushing = undefined;
  }

  /** A second try writes the same bytes in the same place, over whatever the first one left. */
  async #storeEntries(): Promise<void> {
    const { zxid } = this.store;
    const entries = [...this.#entries];
    const file = (this.#file ??= this.#platform.disk.open(this.#path));
    if (entries.length > 0) file.write(entries, this.#storedBytes);
    if (!this.#options.skipsSync) {
      await file.sync();
      if (!this.#isDirectorySynced) await this.#syncDirectories();
    }
    this.#entries.splice(0, entries.length);
    for (const { length } of entries) this.#storedBytes += length;
    this.storedZxid = zxid;
  }

  async #syncDirectories(): Promise<void> {
    const { disk } = this.#platform;
    const { directory } = this.#options;
    await disk.syncDirectory(directory);
    // The directories above may be new too. One that this user may not open was not made for this journal.
    for (let path = directory; this.storedZxid < 0 && path !== dirname(path); path = dirname(path)) {
      await disk.syncDirectory(dirname(path)).catch(() => undefined);
    }
    this.#isDirectorySynced = true;
  }

  /** Replaces the file with a snapshot. */
  async #compact(): Promise<void> {
    const { disk } = this.#platform;
    const temporaryPath = `${this.#path}.tmp`;
    const start = encodeJournalStart(this.store.snapshot());
    const coveredCount = this.#entries.length;
    try {
      disk.writeFile(temporaryPath, start, OWNER_ONLY_MODE);
      const replacement = disk.open(temporaryPath);
      await (this.#options.skipsSync ? Promise.resolve() : replacement.sync()).finally(() =>
        replacement.close(),
      );
      this.#file?.close();
      this.#file = undefined;
      disk.rename(temporaryPath, this.#path);
    } catch (error) {
      disk.removeFile(temporaryPath);
      if (!(error instanceof DiskError) || this.#storedBytes === 0) throw error;
      // A disk with no room for a snapshot may have room for many changes.
      this.#planCompaction(this.#storedBytes);
      return;
    }
    this.#entries.splice(0, coveredCount);
    this.#storedBytes = start.length;
    this.#isDirectorySynced = false;
    this.#planCompaction(start.length);
  }

  #planCompaction(baseBytes: number): void {
    const { minCompactionBytes = MIN_COMPACTION_BYTES } = this.#options;
    this.#compactionDueBytes = baseBytes + Math.max(minCompactionBytes, baseBytes);
  }
}
