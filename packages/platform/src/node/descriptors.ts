import assert from 'node:assert/strict';
import fs from 'node:fs';
import { devNull } from 'node:os';
import { nodeOpenFileShares } from './capacity.ts';

// The disk keeps to its shares of the limit on open files. Should descriptors run out all the same, it makes do
// with those that it has: it takes one from an idle file or from its spares, and waits for its reads and syncs.
const SPARE_COUNT = 8;

const spares: number[] = [];
/** Those that are open, and have no work under way. */
const idle = new Set<Descriptor>();
let busyCount = 0;

export function isOutOfDescriptors(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'EMFILE' || code === 'ENFILE';
}

function topUpSpares(): void {
  try {
    while (spares.length < SPARE_COUNT) spares.push(fs.openSync(devNull, 'r'));
  } catch {
    // The next descriptor that the disk gives up becomes a spare.
  }
}

function freeOne(): boolean {
  const [oldest] = idle;
  const spare = oldest ? undefined : spares.pop();
  if (spare !== undefined) fs.closeSync(spare);
  oldest?.giveUp();
  return oldest !== undefined || spare !== undefined;
}

/** Runs an operation that opens one descriptor, making room for it if need be. */
export function withRoom<T>(operation: () => T): T {
  for (let hasFreed = false; ; hasFreed = true) {
    try {
      const result = operation();
      if (hasFreed) topUpSpares();
      return result;
    } catch (error) {
      if (isOutOfDescriptors(error) && freeOne()) continue;
      if (hasFreed) topUpSpares();
      throw error;
    }
  }
}

/** A file's descriptor. One that is taken away while it is idle is opened again at its next use. */
export class Descriptor {
  readonly #path: string;
  readonly #flags: number;
  #number: number | undefined;
  /** Noted when the descriptor is taken away. */
  #inode: number | undefined;
  #pendingCount = 0;
  #isClosed = false;

  constructor(path: string, flags: number) {
    topUpSpares();
    this.#path = path;
    // A file that has vanished in between must not come back empty.
    this.#flags = flags & ~fs.constants.O_CREAT;
    this.#open(flags);
  }

  /** Valid until anything else is opened. */
  get number(): number {
    assert(!this.#isClosed, 'The descriptor of a closed file may belong to another by now');
    if (this.#number !== undefined) return this.#number;
    const number = this.#open(this.#flags);
    assert(fs.fstatSync(number).ino === this.#inode, `${this.#path} was replaced while it was open`);
    return number;
  }

  /** Work in the background pins a descriptor. Where none can be afforded, it is done in place. */
  async run<T>(inBackground: (number: number) => Promise<T>, inPlace: (number: number) => T): Promise<T> {
    const { number } = this;
    if (this.#pendingCount === 0) {
      if (busyCount >= nodeOpenFileShares().busyFiles || spares.length < SPARE_COUNT) return inPlace(number);
      idle.delete(this);
      busyCount++;
    }
    this.#pendingCount++;
    try {
      return await inBackground(number);
    } finally {
      if (--this.#pendingCount === 0) {
        busyCount--;
        idle.add(this);
        if (this.#isClosed) this.close();
      }
    }
  }

  /** Takes effect once the work under way has finished. */
  close(): void {
    this.#isClosed = true;
    if (this.#pendingCount > 0) return;
    this.#release();
    topUpSpares();
  }

  giveUp(): void {
    this.#inode = fs.fstatSync(this.number).ino;
    this.#release();
  }

  #release(): void {
    const number = this.#number;
    this.#number = undefined;
    idle.delete(this);
    if (number !== undefined) fs.closeSync(number);
  }

  #open(flags: number): number {
    const { pooledFiles, busyFiles } = nodeOpenFileShares();
    // Files outside the pool are short-lived, but thousands of logs may each open one in the same turn.
    if (idle.size + busyCount >= pooledFiles + busyFiles) idle.values().next().value?.giveUp();
    this.#number = withRoom(() => fs.openSync(this.#path, flags, 0o644));
    idle.add(this);
    return this.#number;
  }
}
