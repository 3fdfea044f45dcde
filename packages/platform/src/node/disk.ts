import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { type Disk, DiskError, type DiskFile, type FileLock } from '../disk.ts';
import { Descriptor, isOutOfDescriptors, withRoom } from './descriptors.ts';
import { syncFileSystem } from './file-system-sync.ts';
import { load } from './lazy.ts';

const { O_CREAT, O_RDONLY, O_RDWR } = fs.constants;
const REMOVAL_RETRY_MS = 100;

const read = /* @__PURE__ */ promisify(fs.read);
const fdatasync = /* @__PURE__ */ promisify(fs.fdatasync);
const fsync = /* @__PURE__ */ promisify(fs.fsync);

/** Failures of the system become DiskErrors. Anything else is a bug, and stays as it is. */
function rethrow(error: unknown): never {
  if (error instanceof Error && 'syscall' in error && 'code' in error) {
    throw new DiskError(String(error.code), error.message, { cause: error });
  }
  throw error;
}

function attempt<T>(operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    return rethrow(error);
  }
}

function unlessMissing<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? undefined : rethrow(error);
  }
}

function readInPlace(descriptor: number, position: number, lengthBytes: number): Buffer {
  const buffer = Buffer.allocUnsafe(lengthBytes);
  let filledBytes = 0;
  while (filledBytes < lengthBytes) {
    const count = fs.readSync(
      descriptor,
      buffer,
      filledBytes,
      lengthBytes - filledBytes,
      position + filledBytes,
    );
    if (count === 0) break;
    filledBytes += count;
  }
  return buffer.subarray(0, filledBytes);
}

async function readInBackground(descriptor: number, position: number, lengthBytes: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(lengthBytes);
  let filledBytes = 0;
  while (filledBytes < lengthBytes) {
    const { bytesRead } = await read(
      descriptor,
      buffer,
      filledBytes,
      lengthBytes - filledBytes,
      position + filledBytes,
    );
    if (bytesRead === 0) break;
    filledBytes += bytesRead;
  }
  return buffer.subarray(0, filledBytes);
}

class NodeFile implements DiskFile {
  readonly #descriptor: Descriptor;

  constructor(path: string) {
    this.#descriptor = attempt(() => new Descriptor(path, O_RDWR | O_CREAT));
  }

  sizeBytes(): number {
    return this.#run((descriptor) => fs.fstatSync(descriptor).size);
  }

  write(buffers: readonly Uint8Array[], position: number): void {
    this.#run((descriptor) => {
      let writtenBytes = fs.writevSync(descriptor, buffers, position);
      if (writtenBytes === buffers.reduce((sum, buffer) => sum + buffer.length, 0)) return;
      // A short write hides its error: writing the rest brings it out.
      const all = Buffer.concat(buffers);
      while (writtenBytes < all.length) {
        writtenBytes += fs.writeSync(
          descriptor,
          all,
          writtenBytes,
          all.length - writtenBytes,
          position + writtenBytes,
        );
      }
    });
  }

  readSync(position: number, lengthBytes: number): Buffer {
    return this.#run((descriptor) => readInPlace(descriptor, position, lengthBytes));
  }

  read(position: number, lengthBytes: number): Promise<Buffer> {
    return this.#descriptor
      .run(
        (descriptor) => readInBackground(descriptor, position, lengthBytes),
        (descriptor) => readInPlace(descriptor, position, lengthBytes),
      )
      .catch(rethrow);
  }

  truncate(sizeBytes: number): void {
    this.#run((descriptor) => fs.ftruncateSync(descriptor, sizeBytes));
  }

  sync(): Promise<void> {
    return this.#descriptor.run(fdatasync, fs.fdatasyncSync).catch(rethrow);
  }

  close(): void {
    attempt(() => this.#descriptor.close());
  }

  #run<T>(operation: (descriptor: number) => T): T {
    return attempt(() => operation(this.#descriptor.number));
  }
}

async function syncDirectory(path: string): Promise<void> {
  // Windows cannot open a directory, and journals its entries anyway.
  if (process.platform === 'win32') return;
  const directory = new Descriptor(path, O_RDONLY);
  const synced = directory.run(fsync, fs.fsyncSync);
  directory.close();
  await synced;
}

/** It lists directories on other threads, where no room can be made, so it waits for some. */
async function removeTree(path: string): Promise<void> {
  for (;;) {
    try {
      await fs.promises.rm(path, { recursive: true, force: true });
      return;
    } catch (error) {
      if (!isOutOfDescriptors(error)) throw error;
      await sleep(REMOVAL_RETRY_MS);
    }
  }
}

interface LockAddon {
  /** A length of 0 is the whole file. Throws EAGAIN if the lock is taken. */
  tryLock(descriptor: number, position: number, lengthBytes: number, isExclusive: boolean): void;
}

/**
 * On Alpine the package's own loader looks for a musl build, and there is none. The Linux build calls
 * nothing that musl lacks, so it is loaded by its path.
 */
const LOCK_ADDON = `fs-native-extensions/prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`;

function tryLock(path: string): FileLock | undefined {
  const addon = load(LOCK_ADDON) as LockAddon;
  const descriptor = fs.openSync(path, O_RDWR | O_CREAT, 0o644);
  try {
    addon.tryLock(descriptor, 0, 0, true);
    return { release: () => fs.closeSync(descriptor) };
  } catch (error) {
    fs.closeSync(descriptor);
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return undefined;
    throw error;
  }
}

export const nodeDisk: Disk = {
  makeDirectory: (path) => void attempt(() => fs.mkdirSync(path, { recursive: true })),
  list: (path) =>
    attempt(() => withRoom(() => fs.readdirSync(path, { withFileTypes: true })))
      .map((entry) => ({ name: entry.name, isDirectory: entry.isDirectory() }))
      .sort((left, right) => (left.name < right.name ? -1 : 1)),
  status(path) {
    const status = attempt(() => fs.statSync(path, { throwIfNoEntry: false }));
    return status && { sizeBytes: status.size, modifiedAtMs: status.mtimeMs };
  },
  open: (path) => new NodeFile(path),
  readFile: (path) => unlessMissing(() => withRoom(() => fs.readFileSync(path))),
  writeFile: (path, data, mode) => attempt(() => withRoom(() => fs.writeFileSync(path, data, { mode }))),
  rename: (from, to) => attempt(() => fs.renameSync(from, to)),
  removeFile: (path) => unlessMissing(() => fs.unlinkSync(path)),
  removeTree: (path) => removeTree(path).catch(rethrow),
  syncDirectory: (path) => syncDirectory(path).catch(rethrow),
  syncFileSystem: (path) => syncFileSystem(path).catch(rethrow),
  tryLock: (path) => attempt(() => tryLock(path)),
  space(path) {
    const { blocks, bavail, bsize } = attempt(() => fs.statfsSync(path));
    return { totalBytes: blocks * bsize, usableBytes: bavail * bsize };
  },
};
