import assert from 'node:assert/strict';
import {
  type Clock,
  type DirectoryEntry,
  type Disk,
  DiskError,
  type DiskFile,
  type DiskSpace,
  type FileLock,
  type FileStatus,
  type Random,
} from '@odradek/platform';
import { DirectoryNode, type Entry, FileNode, segmentsOf } from './file-tree.ts';

export type DiskAccess = 'read' | 'write' | 'metadata';

export interface DiskEnvironment {
  readonly clock: Clock;
  readonly random: Random;
  /** Of an asynchronous operation. */
  readonly maxLatencyMs: () => number;
  /** Called before each operation. It may throw a DiskError, or crash the process. */
  readonly beforeAccess: (access: DiskAccess, path: string) => void;
}

const CAPACITY_BYTES = 2 ** 40;

const missing = (path: string): DiskError => new DiskError('ENOENT', `No such file or directory: ${path}`);

const withDescendants = (entry: Entry): Entry[] =>
  entry instanceof DirectoryNode ? [entry, ...[...entry.entries.values()].flatMap(withDescendants)] : [entry];

/** One process's view of a tree of files. */
export class SimulatedDisk implements Disk {
  readonly #root: DirectoryNode;
  readonly #environment: DiskEnvironment;
  readonly #locked = new Set<string>();

  constructor(root: DirectoryNode, environment: DiskEnvironment) {
    this.#root = root;
    this.#environment = environment;
  }

  makeDirectory(path: string): void {
    this.#environment.beforeAccess(this.#find(path) ? 'read' : 'write', path);
    let directory = this.#root;
    for (const name of segmentsOf(path)) {
      if (!directory.entries.has(name)) directory.change([[name, new DirectoryNode()]]);
      const next = directory.entries.get(name);
      if (!(next instanceof DirectoryNode)) throw new DiskError('ENOTDIR', `Not a directory: ${path}`);
      directory = next;
    }
  }

  list(path: string): DirectoryEntry[] {
    this.#environment.beforeAccess('read', path);
    return Array.from(this.#directory(path).entries, ([name, entry]) => ({
      name,
      isDirectory: entry instanceof DirectoryNode,
    })).sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  status(path: string): FileStatus | undefined {
    this.#environment.beforeAccess('read', path);
    const entry = this.#find(path);
    if (entry instanceof FileNode) return { sizeBytes: entry.bytes.length, modifiedAtMs: entry.modifiedAtMs };
    return entry && { sizeBytes: 0, modifiedAtMs: 0 };
  }

  open(path: string): DiskFile {
    const { beforeAccess, clock } = this.#environment;
    const file = this.#openNode(path);
    let isClosed = false;
    const access = (kind: DiskAccess): void => {
      assert(!isClosed, `${path} is used after it was closed`);
      beforeAccess(kind, path);
    };
    const read = (position: number, lengthBytes: number): Buffer =>
      Buffer.from(file.bytes.subarray(position, position + lengthBytes));
    return {
      sizeBytes() {
        access('read');
        return file.bytes.length;
      },
      readSync(position, lengthBytes) {
        access('read');
        return read(position, lengthBytes);
      },
      read: async (position, lengthBytes) => {
        access('read');
        await this.#latency();
        return read(position, lengthBytes);
      },
      write(buffers, position) {
        access('write');
        file.change({ position, bytes: Buffer.concat(buffers) }, clock.nowMs());
      },
      truncate(sizeBytes) {
        access('metadata');
        file.change({ sizeBytes }, clock.nowMs());
      },
      sync: async () => {
        access('metadata');
        await this.#sync(file);
      },
      close: () => {
        isClosed = true;
      },
    };
  }

  readFile(path: string): Buffer | undefined {
    this.#environment.beforeAccess('read', path);
    const entry = this.#find(path);
    return entry instanceof FileNode ? Buffer.from(entry.bytes) : undefined;
  }

  writeFile(path: string, data: Uint8Array | string): void {
    const file = this.open(path);
    try {
      file.truncate(0);
      file.write([Buffer.from(data)], 0);
    } finally {
      file.close();
    }
  }

  rename(from: string, to: string): void {
    this.#environment.beforeAccess('metadata', from);
    const [source, oldName] = this.#parentOf(from);
    const [target, newName] = this.#parentOf(to);
    const entry = source.entries.get(oldName);
    if (!entry) throw missing(from);
    const replaced = target.entries.get(newName);
    if (replaced instanceof DirectoryNode && replaced.entries.size > 0)
      throw new DiskError('ENOTEMPTY', `Not empty: ${to}`);
    if (source === target) {
      source.change([
        [oldName, undefined],
        [newName, entry],
      ]);
    } else {
      target.change([[newName, entry]]);
      source.change([[oldName, undefined]]);
    }
  }

  removeFile(path: string): void {
    this.#environment.beforeAccess('metadata', path);
    if (!this.#find(path)) return;
    const [parent, name] = this.#parentOf(path);
    parent.change([[name, undefined]]);
  }

  /** Entry by entry, so that a crash can leave part of the tree. */
  async removeTree(path: string): Promise<void> {
    const entry = this.#find(path);
    if (entry instanceof DirectoryNode)
      for (const name of [...entry.entries.keys()]) await this.removeTree(`${path}/${name}`);
    await this.#latency();
    this.removeFile(path);
  }

  async syncDirectory(path: string): Promise<void> {
    this.#environment.beforeAccess('metadata', path);
    await this.#sync(this.#directory(path));
  }

  /** Each log directory is a file system of its own, since it can fail on its own. */
  async syncFileSystem(path: string): Promise<void> {
    this.#environment.beforeAccess('metadata', path);
    await Promise.all(withDescendants(this.#directory(path)).map((entry) => this.#sync(entry)));
  }

  tryLock(path: string): FileLock | undefined {
    this.#openNode(path);
    if (this.#locked.has(path)) return undefined;
    this.#locked.add(path);
    return { release: () => this.#locked.delete(path) };
  }

  space(path: string): DiskSpace {
    this.#environment.beforeAccess('read', path);
    return { totalBytes: CAPACITY_BYTES, usableBytes: CAPACITY_BYTES };
  }

  async #sync(entry: Entry): Promise<void> {
    const finish = entry.startSync();
    await this.#latency();
    finish();
  }

  #latency(): Promise<void> {
    const { clock, random, maxLatencyMs } = this.#environment;
    return new Promise((resolve) => clock.schedule(random.fraction() * maxLatencyMs(), resolve));
  }

  #openNode(path: string): FileNode {
    this.#environment.beforeAccess(this.#find(path) ? 'read' : 'write', path);
    const [parent, name] = this.#parentOf(path);
    if (!parent.entries.has(name)) parent.change([[name, new FileNode()]]);
    const entry = parent.entries.get(name);
    if (!(entry instanceof FileNode)) throw new DiskError('EISDIR', `Is a directory: ${path}`);
    return entry;
  }

  #find(path: string): Entry | undefined {
    return this.#root.find(path);
  }

  #directory(path: string): DirectoryNode {
    const entry = this.#find(path);
    if (!(entry instanceof DirectoryNode)) throw missing(path);
    return entry;
  }

  #parentOf(path: string): [parent: DirectoryNode, name: string] {
    const segments = segmentsOf(path);
    const name = segments.at(-1) ?? '';
    return [this.#directory(path.slice(0, path.lastIndexOf(name))), name];
  }
}
