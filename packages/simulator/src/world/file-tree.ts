// Files and directories that know which of their changes a loss of power may undo.
import { type Random, randomBelow } from '@odradek/platform';

export type Entry = FileNode | DirectoryNode;

type FileChange = { readonly position: number; readonly bytes: Buffer } | { readonly sizeBytes: number };
/** Atomic: a rename within a directory is one change. */
type DirectoryChange = readonly (readonly [name: string, entry: Entry | undefined])[];

const HOLE_PROBABILITY = 0.05;
/** Of a file's creation being lost while later changes to its directory survive. */
const REORDERING_PROBABILITY = 0.15;

const MAX_SPLIT_PATHS = 10_000;
/** Splitting is most of what a simulated disk operation would cost. */
const splitPaths = new Map<string, readonly string[]>();

export function segmentsOf(path: string): readonly string[] {
  let segments = splitPaths.get(path);
  if (!segments) {
    if (splitPaths.size >= MAX_SPLIT_PATHS) splitPaths.clear();
    segments = path.split(/[\\/]/).filter((name) => name !== '');
    splitPaths.set(path, segments);
  }
  return segments;
}

/** The durable state, and the changes since, of which a sync makes a prefix durable. */
abstract class Journaled<Change> {
  protected unsynced: Change[] = [];
  #syncedCount = 0;

  /** Call the result when the sync has finished: it covers only what came before this call. */
  startSync(): () => void {
    const target = this.#syncedCount + this.unsynced.length;
    return () => {
      for (const change of this.unsynced.splice(0, Math.max(target - this.#syncedCount, 0)))
        this.persist(change);
      this.#syncedCount = Math.max(this.#syncedCount, target);
    };
  }

  protected abstract persist(change: Change): void;
}

/** Bytes that grow in place. */
class Content {
  #buffer: Buffer;
  sizeBytes: number;

  constructor(bytes: Buffer = Buffer.alloc(0)) {
    this.#buffer = Buffer.from(bytes);
    this.sizeBytes = bytes.length;
  }

  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.sizeBytes);
  }

  apply(change: FileChange): void {
    const sizeBytes =
      'bytes' in change ? Math.max(this.sizeBytes, change.position + change.bytes.length) : change.sizeBytes;
    if (sizeBytes > this.#buffer.length) this.#buffer = Buffer.concat([this.bytes], 2 * sizeBytes);
    if (sizeBytes < this.sizeBytes) this.#buffer.fill(0, sizeBytes, this.sizeBytes);
    this.sizeBytes = sizeBytes;
    if ('bytes' in change) change.bytes.copy(this.#buffer, change.position);
  }
}

export class FileNode extends Journaled<FileChange> {
  modifiedAtMs = 0;
  #current = new Content();
  #durable = new Content();

  /** A view, valid until the next change. */
  get bytes(): Buffer {
    return this.#current.bytes;
  }

  change(change: FileChange, nowMs: number): void {
    this.modifiedAtMs = nowMs;
    this.unsynced.push(change);
    this.#current.apply(change);
  }

  /** With `powerLoss`, what is left after one: some of the unsynced writes, the last of them perhaps torn. */
  copy(powerLoss: Random | undefined): FileNode {
    const copy = new FileNode();
    copy.modifiedAtMs = this.modifiedAtMs;
    copy.#durable = new Content(this.#durable.bytes);
    if (powerLoss) for (const change of this.#survivors(powerLoss)) copy.persist(change);
    else copy.unsynced = [...this.unsynced];
    copy.#current = new Content(powerLoss ? copy.#durable.bytes : this.bytes);
    return copy;
  }

  protected override persist(change: FileChange): void {
    this.#durable.apply(change);
  }

  #survivors(random: Random): FileChange[] {
    const count = randomBelow(random, this.unsynced.length + 1);
    return this.unsynced.slice(0, count).map((change, index) => {
      if (!('bytes' in change)) return change;
      if (random.fraction() < HOLE_PROBABILITY)
        return { ...change, bytes: Buffer.alloc(change.bytes.length) };
      const isTorn = index === count - 1 && random.fraction() < 0.5;
      return isTorn
        ? { ...change, bytes: change.bytes.subarray(0, randomBelow(random, change.bytes.length)) }
        : change;
    });
  }
}

export class DirectoryNode extends Journaled<DirectoryChange> {
  readonly entries = new Map<string, Entry>();
  readonly #durable = new Map<string, Entry>();

  find(path: string): Entry | undefined {
    return segmentsOf(path).reduce<Entry | undefined>(
      (entry, name) => (entry instanceof DirectoryNode ? entry.entries.get(name) : undefined),
      this,
    );
  }

  change(change: DirectoryChange): void {
    this.unsynced.push(change);
    applyTo(this.entries, change);
  }

  /** With `powerLoss`, what is left after one. `copies` keeps an entry that has two names one entry. */
  copy(powerLoss: Random | undefined, copies = new Map<Entry, Entry>()): DirectoryNode {
    const copyOf = (entry: Entry): Entry => {
      const copied =
        copies.get(entry) ??
        (entry instanceof FileNode ? entry.copy(powerLoss) : entry.copy(powerLoss, copies));
      copies.set(entry, copied);
      return copied;
    };
    const copyChange = (change: DirectoryChange): DirectoryChange =>
      change.map(([name, entry]) => [name, entry && copyOf(entry)]);
    const copy = new DirectoryNode();
    copy.change(copyChange([...this.#durable]));
    copy.startSync()();
    for (const change of powerLoss ? this.#survivors(powerLoss) : this.unsynced)
      copy.change(copyChange(change));
    if (powerLoss) copy.startSync()();
    return copy;
  }

  protected override persist(change: DirectoryChange): void {
    applyTo(this.#durable, change);
  }

  #survivors(random: Random): DirectoryChange[] {
    const isCreation = (change: DirectoryChange): boolean => change.every(([, entry]) => entry);
    return this.unsynced
      .slice(0, randomBelow(random, this.unsynced.length + 1))
      .filter((change) => !isCreation(change) || random.fraction() >= REORDERING_PROBABILITY);
  }
}

function applyTo(entries: Map<string, Entry>, change: DirectoryChange): void {
  for (const [name, entry] of change) {
    if (entry) entries.set(name, entry);
    else entries.delete(name);
  }
}
