/** A failure of the file system, as opposed to a bug: it takes a log directory offline. */
export class DiskError extends Error {
  override readonly name = 'DiskError';
  /** The system's name for it, such as ENOSPC. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Writes reach the page cache at once, and survive a loss of power only after `sync`. */
export interface DiskFile {
  sizeBytes(): number;
  /** Writes every byte, in one system call where it can. */
  write(buffers: readonly Uint8Array[], position: number): void;
  /** Shorter than `lengthBytes` only at the end of the file. */
  readSync(position: number, lengthBytes: number): Buffer;
  read(position: number, lengthBytes: number): Promise<Buffer>;
  truncate(sizeBytes: number): void;
  sync(): Promise<void>;
  /** The descriptor is released once the reads and syncs under way have finished. */
  close(): void;
}

export interface DirectoryEntry {
  readonly name: string;
  readonly isDirectory: boolean;
}

export interface FileStatus {
  readonly sizeBytes: number;
  readonly modifiedAtMs: number;
}

export interface DiskSpace {
  readonly totalBytes: number;
  readonly usableBytes: number;
}

export interface FileLock {
  release(): void;
}

/** Every method throws, or rejects with, a DiskError. */
export interface Disk {
  /** Creates missing parents too. */
  makeDirectory(path: string): void;
  /** Sorted by name. */
  list(path: string): DirectoryEntry[];
  /** Undefined if nothing is there. */
  status(path: string): FileStatus | undefined;
  /** Opens for reading and writing, and creates the file if it is missing. */
  open(path: string): DiskFile;
  /** Undefined if the file is missing. */
  readFile(path: string): Buffer | undefined;
  /** Neither atomic nor durable: see `replaceFile`. Only a new file takes the mode. */
  writeFile(path: string, data: Uint8Array | string, mode?: number): void;
  /** Close the files concerned first: Windows cannot rename an open one. */
  rename(from: string, to: string): void;
  /** Does nothing if the file is missing. */
  removeFile(path: string): void;
  /** Removes a directory and all that it holds. Does nothing if it is missing. */
  removeTree(path: string): Promise<void>;
  /** Makes the creations, renames and removals in a directory survive a loss of power. */
  syncDirectory(path: string): Promise<void>;
  /**
   * Syncs every file and directory of the file system that holds `path`. Not every system can, and a write that
   * failed may have been reported to another program instead.
   */
  syncFileSystem(path: string): Promise<void>;
  /** An exclusive lock that dies with the process. Undefined if someone holds it. */
  tryLock(path: string): FileLock | undefined;
  space(path: string): DiskSpace;
}
