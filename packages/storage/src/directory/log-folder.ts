import assert from 'node:assert/strict';
import { join } from 'node:path';
import { type Disk, syncFile } from '@odradek/platform';
import type { LogIdentity } from '../log.ts';
import type { Segment } from '../segment/segment.ts';
import { chooseFolderName, isLegalIdentity } from './folder-names.ts';
import { META_FILE } from './meta-properties.ts';

/** One copy of a partition on disk. Of two copies, the greater incarnation is the later. */
export interface CopyIdentity extends LogIdentity {
  readonly incarnation: number;
}

/** A log directory as its folders see it. */
export interface FolderParent {
  readonly disk: Disk;
  readonly path: string;
  /** In lower case, since the disk may be blind to case. */
  readonly takenNames: Set<string>;
  /** Makes the names of its folders durable. */
  syncNames(): Promise<void>;
}

export const TRASH_FOLDER = 'deleted';
/**
 * Files that each hold an offset, for when no checkpoint knows the folder: where the first segment starts, unless
 * at 0, and the compaction horizon, if there is one.
 */
export type Hint = 'trimmed' | 'compacted';
const METADATA_FILE = 'partition.metadata';
const METADATA = /^version: 0\ntopic_id: (\S+)\ntopic: (\S+)\npartition: (\d+)\nincarnation: (\d+)\n$/;

export function readIdentityText(disk: Disk, path: string): string {
  return disk.readFile(join(path, METADATA_FILE))?.toString() ?? '';
}

/** Undefined if the file is missing or torn. */
export function readFolderIdentity(disk: Disk, path: string): CopyIdentity | undefined {
  const [, topicId = '', topic = '', partition, incarnation] =
    METADATA.exec(readIdentityText(disk, path)) ?? [];
  const identity = { topic, topicId, partition: Number(partition), incarnation: Number(incarnation) };
  return isLegalIdentity(identity) ? identity : undefined;
}

/** The folder of one log. It is made at the first write, so an empty partition costs no system call. */
export class LogFolder {
  readonly identity: CopyIdentity;
  readonly #parent: FolderParent;
  #name: string | undefined;
  #isFuture: boolean;
  #isIdentitySynced = true;
  #areEntriesSynced = true;

  constructor(parent: FolderParent, identity: CopyIdentity, isFuture: boolean, name?: string) {
    this.#parent = parent;
    this.identity = identity;
    this.#isFuture = isFuture;
    this.#name = name;
  }

  get disk(): Disk {
    return this.#parent.disk;
  }

  get name(): string | undefined {
    return this.#name;
  }

  get isFuture(): boolean {
    return this.#isFuture;
  }

  get path(): string {
    assert(this.#name !== undefined, 'The folder has not been made');
    return join(this.#parent.path, this.#name);
  }

  pathOf(fileName: string): string {
    return join(this.path, fileName);
  }

  /** Call before adding, renaming or removing a file. */
  prepareChange(): void {
    this.#areEntriesSynced = false;
    if (this.#name !== undefined) {
      this.restoreIfDeleted();
      return;
    }
    this.#name = this.#claimName();
    this.writeIdentity();
  }

  /** What a deleted folder held is then damage to one log. If the whole directory has gone, that must fail. */
  restoreIfDeleted(): void {
    if (this.disk.status(this.pathOf(METADATA_FILE))) return;
    if (this.disk.status(join(this.#parent.path, META_FILE))) this.writeIdentity();
  }

  writeIdentity(): void {
    const { topic, topicId, partition, incarnation } = this.identity;
    this.#isIdentitySynced = this.#areEntriesSynced = false;
    this.disk.makeDirectory(this.path);
    this.disk.writeFile(
      this.pathOf(METADATA_FILE),
      `version: 0\ntopic_id: ${topicId}\ntopic: ${topic}\npartition: ${partition}\nincarnation: ${incarnation}\n`,
    );
  }

  writeHint(hint: Hint, offset: number): void {
    this.prepareChange();
    this.disk.writeFile(this.pathOf(hint), `${offset}\n`);
  }

  /** 0 if there is none, and Infinity if it cannot be read. */
  readHint(hint: Hint): number {
    const text = this.disk.readFile(this.pathOf(hint))?.toString() ?? '0\n';
    return /^\d+\n$/.test(text) ? Number(text) : Infinity;
  }

  /** What a killed process left may be only in the page cache. */
  markUnsynced(): void {
    this.#isIdentitySynced = this.#areEntriesSynced = this.#name === undefined;
  }

  /** Makes the folder and the names in it durable. Calls must not overlap. */
  async sync(): Promise<void> {
    const syncs: Promise<void>[] = [];
    if (!this.#isIdentitySynced) {
      syncs.push(syncFile(this.disk, this.pathOf(METADATA_FILE)), this.#parent.syncNames());
    }
    if (!this.#areEntriesSynced) syncs.push(this.disk.syncDirectory(this.path));
    this.#isIdentitySynced = this.#areEntriesSynced = true;
    await Promise.all(syncs);
  }

  /** The names are gone when this returns; the blocks, which take long to free, when it resolves. */
  discard(segments: readonly Segment[]): Promise<void> {
    const handles = segments.flatMap((segment) => segment.handles);
    for (const segment of segments) segment.retire();
    if (handles.length === 0) return Promise.resolve();
    this.prepareChange();
    const trash = this.pathOf(TRASH_FOLDER);
    this.disk.makeDirectory(trash);
    for (const { name } of handles) {
      if (this.disk.status(this.pathOf(name))) this.disk.rename(this.pathOf(name), join(trash, name));
    }
    return this.disk.removeTree(trash);
  }

  /** Gives the folder the best name that is free for a current log. No file in it may be open. */
  promote(): void {
    this.#isFuture = false;
    if (this.#name === undefined) return;
    this.#parent.takenNames.delete(this.#name.toLowerCase());
    const name = this.#claimName();
    if (name === this.#name) return;
    this.disk.rename(this.path, join(this.#parent.path, name));
    this.#name = name;
    this.#isIdentitySynced = false;
  }

  #claimName(): string {
    const { takenNames } = this.#parent;
    const kind = this.#isFuture ? 'future' : 'current';
    const name = chooseFolderName(this.identity, this.identity.incarnation, kind, (candidate) =>
      takenNames.has(candidate.toLowerCase()),
    );
    takenNames.add(name.toLowerCase());
    return name;
  }
}
