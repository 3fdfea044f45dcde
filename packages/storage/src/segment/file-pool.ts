import { join } from 'node:path';
import { type Disk, DiskError, type DiskFile } from '@odradek/platform';

/** A file's place. The folder's path is read at each opening, since folders get renamed. */
export interface FileHandle {
  readonly folder: { readonly path: string; restoreIfDeleted(): void };
  name: string;
}

export function pathOf(handle: FileHandle): string {
  return join(handle.folder.path, handle.name);
}

/** Bounds the open files of all logs, by closing the one that was used longest ago. */
export class FilePool {
  readonly disk: Disk;
  readonly #capacity: number;
  readonly #open = new Map<FileHandle, DiskFile>();
  #newest: FileHandle | undefined;

  constructor(disk: Disk, capacity: number) {
    this.disk = disk;
    this.#capacity = capacity;
  }

  /** Use the file at once and do not keep it: the next call may close it. */
  open(handle: FileHandle): DiskFile {
    let file = this.#open.get(handle);
    if (file && handle === this.#newest) return file;
    if (file) {
      this.#open.delete(handle);
    } else {
      this.#makeRoom();
      file = this.#openOnDisk(handle);
    }
    this.#open.set(handle, file);
    this.#newest = handle;
    return file;
  }

  close(handle: FileHandle): void {
    const file = this.#open.get(handle);
    this.#open.delete(handle);
    file?.close();
  }

  #openOnDisk(handle: FileHandle): DiskFile {
    try {
      return this.disk.open(pathOf(handle));
    } catch (error) {
      if (!(error instanceof DiskError && error.code === 'ENOENT')) throw error;
      handle.folder.restoreIfDeleted();
      return this.disk.open(pathOf(handle));
    }
  }

  #makeRoom(): void {
    for (const oldest of this.#open.keys()) {
      if (this.#open.size < this.#capacity) return;
      this.close(oldest);
    }
  }
}
