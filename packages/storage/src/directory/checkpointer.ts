import { replaceFile, type Disk } from '@odradek/platform';
import { type LogState, marksToStore } from '../log/log-state.ts';
import {
  type Checkpoint,
  formatCheckpoint,
  formatCheckpointEntry,
  type UnreadTopics,
} from './checkpoint-format.ts';

/**
 * Keeps one file that lists a directory's logs and their marks. It is the only trace of an empty partition.
 * Only the lines of logs that have changed are made anew.
 */
export class Checkpointer {
  readonly #disk: Disk;
  readonly #path: string;
  readonly #lines = new Map<LogState, string>();
  readonly #changed = new Set<LogState>();
  #metadataVersion: number | undefined;
  #unreadTopics: UnreadTopics;
  #isStale = true;
  #lastWrite: Promise<void> = Promise.resolve();
  #queuedWrite: Promise<void> | undefined;

  constructor(disk: Disk, path: string, stored: Checkpoint | undefined) {
    this.#disk = disk;
    this.#path = path;
    this.#metadataVersion = stored?.metadataVersion;
    this.#unreadTopics = stored?.unreadTopics ?? new Map();
  }

  setMetadataVersion(version: number, unreadTopics: UnreadTopics): void {
    this.#isStale ||= version !== this.#metadataVersion;
    this.#metadataVersion = version;
    this.#unreadTopics = unreadTopics;
  }

  noteChanged(log: LogState): void {
    this.#changed.add(log);
    this.#isStale = true;
  }

  remove(log: LogState): void {
    this.#lines.delete(log);
    this.#changed.delete(log);
    this.#isStale = true;
  }

  /** Resolves when everything noted so far is durable. Calls that come during one write share the next. */
  store(): Promise<void> {
    if (this.#isStale && !this.#queuedWrite) {
      this.#queuedWrite = this.#lastWrite = this.#lastWrite.then(() => this.#write());
    }
    return this.#lastWrite;
  }

  #write(): Promise<void> {
    this.#queuedWrite = undefined;
    this.#isStale = false;
    for (const log of this.#changed) {
      const { identity, isFuture } = log.folder;
      this.#lines.set(log, formatCheckpointEntry({ identity, isFuture, marks: marksToStore(log) }));
    }
    this.#changed.clear();
    return replaceFile(
      this.#disk,
      this.#path,
      formatCheckpoint({ metadataVersion: this.#metadataVersion, unreadTopics: this.#unreadTopics }, [
        ...this.#lines.values(),
      ]),
    );
  }
}
