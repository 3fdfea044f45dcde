import { basename, dirname, sep } from 'node:path';
import { DiskError, type Disk, type DiskFile, type Random } from '@odradek/platform';

/** `synced` is what is sure to survive a loss of power; each of `changes` may or may not. */
class Node<T> {
  now: T;
  synced: T;
  changes: ((state: T, random?: Random) => T)[] = [];

  constructor(state: T) {
    this.now = this.synced = state;
  }

  change(apply: (state: T, random?: Random) => T) {
    this.now = apply(this.now);
    this.changes.push(apply);
  }

  /** Covers only the changes made before it began. */
  async sync() {
    const [state, covered] = [this.now, new Set(this.changes)];
    await new Promise(setImmediate);
    this.synced = state;
    this.changes = this.changes.filter((change) => !covered.has(change));
  }
}
type File = Node<Buffer>;
type Folder = Node<Map<string, File | Folder>>;

const isFolder = (node: File | Folder): node is Folder => node.now instanceof Map;
const resized = (bytes: Buffer, size: number) => Buffer.concat([bytes], size);

const withDescendants = (node: File | Folder): (File | Folder)[] =>
  isFolder(node) ? [node, ...[...node.now.values()].flatMap(withDescendants)] : [node];

function copy(node: File | Folder, random?: Random): File | Folder {
  const any = node as Node<unknown>;
  const state = random
    ? any.changes.reduce(
        (state, change) => (random.fraction() < 0.5 ? change(state, random) : state),
        any.synced,
      )
    : any.now;
  if (!(state instanceof Map)) return new Node(state as Buffer);
  return new Node(new Map([...state].map(([name, child]) => [name, copy(child, random)])));
}

/** A disk that is blind to case, limits names to 255 characters, and can show what a crash would leave. */
export class MemoryDisk implements Disk {
  /** Called before each step that changes or syncs something. It may throw. */
  beforeStep: (step: string, path: string) => void = () => {};
  readonly openFiles = new Set<{ path: string }>();
  readBytes = 0;
  readonly #root: Folder;
  readonly #locks = new Set<string>();

  constructor(root: Folder = new Node(new Map())) {
    this.#root = root;
  }

  afterKill() {
    return new MemoryDisk(copy(this.#root) as Folder);
  }

  /** Each unsynced change is kept, dropped or torn. */
  afterPowerLoss(random: Random) {
    return new MemoryDisk(copy(this.#root, random) as Folder);
  }

  makeDirectory(path: string) {
    if (this.#find(path)) return;
    this.makeDirectory(dirname(path));
    this.beforeStep('makeDirectory', path);
    this.#link(path, new Node(new Map()));
  }

  list(path: string) {
    return [...this.#folder(path).now]
      .map(([name, node]) => ({ name, isDirectory: isFolder(node) }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  status(path: string) {
    const node = this.#find(path);
    return node && { sizeBytes: isFolder(node) ? 0 : node.now.length, modifiedAtMs: 0 };
  }

  open(path: string): DiskFile {
    if (!this.#find(path)) {
      this.beforeStep('create', path);
      this.#link(path, new Node(Buffer.alloc(0)));
    }
    const file = this.#find(path) as File;
    const handle = { path };
    this.openFiles.add(handle);
    const readSync = (position: number, length: number) => {
      const bytes = Buffer.from(file.now.subarray(position, position + length));
      this.readBytes += bytes.length;
      return bytes;
    };
    return {
      sizeBytes: () => file.now.length,
      readSync,
      read: (position, length) => new Promise(setImmediate).then(() => readSync(position, length)),
      write: (buffers, position) => {
        this.beforeStep('write', path);
        const data = Buffer.concat(buffers);
        file.change((bytes, random) => {
          const result = resized(bytes, Math.max(bytes.length, position + data.length));
          const isTorn = random && random.fraction() < 0.3;
          data.copy(result, position, 0, isTorn ? Math.floor(random.fraction() * data.length) : data.length);
          return result;
        });
      },
      truncate: (size) => {
        this.beforeStep('truncate', path);
        file.change((bytes) => resized(bytes, size));
      },
      sync: async () => {
        this.beforeStep('sync', path);
        await file.sync();
      },
      close: () => void this.openFiles.delete(handle),
    };
  }

  readFile(path: string) {
    const file = this.#find(path) as File | undefined;
    return file && Buffer.from(file.now);
  }

  writeFile(path: string, data: Uint8Array | string) {
    const file = this.open(path);
    try {
      if (file.sizeBytes() > 0) file.truncate(0);
      file.write([Buffer.from(data)], 0);
    } finally {
      file.close();
    }
  }

  rename(from: string, to: string) {
    this.beforeStep('rename', from);
    const node = this.#find(from);
    if (!node) throw new DiskError('ENOENT', from);
    if ([...this.openFiles].some(({ path }) => (path + sep).startsWith(from + sep))) {
      throw new Error(`${from} was renamed while open`);
    }
    if (dirname(from) === dirname(to)) return this.#link(to, node, basename(from));
    this.#link(to, node);
    this.#link(from, undefined);
  }

  removeFile(path: string) {
    if (!this.#find(path)) return;
    this.beforeStep('remove', path);
    this.#link(path, undefined);
  }

  async removeTree(path: string) {
    await new Promise(setImmediate);
    this.removeFile(path);
  }

  async syncDirectory(path: string) {
    this.beforeStep('syncDirectory', path);
    await this.#folder(path).sync();
  }

  async syncFileSystem(path: string) {
    this.beforeStep('syncFileSystem', path);
    await Promise.all(withDescendants(this.#root).map((node) => node.sync()));
  }

  tryLock(path: string) {
    if (this.#locks.has(path)) return undefined;
    this.#locks.add(path);
    return { release: () => void this.#locks.delete(path) };
  }

  space() {
    return { totalBytes: 1000, usableBytes: 500 };
  }

  #find(path: string): File | Folder | undefined {
    let node: File | Folder | undefined = this.#root;
    for (const name of path.split(sep).slice(1)) {
      if (!node || !isFolder(node)) return undefined;
      if (name === '') continue;
      const entries = node.now;
      node =
        entries.get(name) ??
        entries.get([...entries.keys()].find((key) => key.toLowerCase() === name.toLowerCase()));
    }
    return node;
  }

  #folder(path: string): Folder {
    const node = this.#find(path);
    if (!node || !isFolder(node)) throw new DiskError('ENOENT', path);
    return node;
  }

  #link(path: string, node: File | Folder | undefined, oldName = basename(path)) {
    if (basename(path).length > 255) throw new DiskError('ENAMETOOLONG', path);
    this.#folder(dirname(path)).change((entries) => {
      const result = new Map(entries);
      result.delete(oldName);
      return node ? result.set(basename(path), node) : result;
    });
  }
}
