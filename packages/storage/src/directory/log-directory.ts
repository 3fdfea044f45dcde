import { dirname, join } from 'node:path';
import { type Disk, DiskError, type DiskSpace, replaceFile } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import type { LocalLog, LogContext, LogHome } from '../log/local-log.ts';
import { type LogState, marksOfEmptyLog } from '../log/log-state.ts';
import { PartitionLog } from '../log/partition-log.ts';
import { ReadGate } from '../log/read-gate.ts';
import { emptyLogState } from '../log/recovery.ts';
import type { FilePool } from '../segment/file-pool.ts';
import { CHECKPOINT_FILE, type UnreadTopics } from './checkpoint-format.ts';
import { Checkpointer } from './checkpointer.ts';
import { FolderRemover } from './folder-remover.ts';
import { CLEAN_SHUTDOWN_FILE, type Inspection } from './inspection.ts';
import { type CopyIdentity, type FolderParent, LogFolder } from './log-folder.ts';
import { FORMAT_VERSION, formatMetaProperties, META_FILE, type MetaProperties } from './meta-properties.ts';

/** What all directories of a broker share. */
export interface StorageContext extends LogContext {
  readonly pool: FilePool;
  noteFailure(directory: LogDirectory, logs: PartitionLog[]): void;
}

/** One entry of log.dirs that could be opened. A disk error takes it offline until the broker restarts. */
export class LogDirectory implements LogHome, FolderParent {
  readonly path: string;
  readonly id: string;
  readonly disk: Disk;
  readonly context: StorageContext;
  readonly readGate = new ReadGate();
  readonly inspection: Inspection;
  readonly takenNames = new Set<string>();
  readonly logs = new Set<PartitionLog>();
  readonly remover: FolderRemover;
  readonly #checkpointer: Checkpointer;
  readonly #closings = new Set<Promise<unknown>>();
  #failure: KafkaError | undefined;
  #lastNameSync: Promise<void> = Promise.resolve();
  #isNameSyncQueued = false;

  constructor(context: StorageContext, path: string, id: string, inspection: Inspection) {
    this.context = context;
    this.path = path;
    this.id = id;
    this.inspection = inspection;
    this.disk = context.pool.disk;
    this.remover = new FolderRemover(this, this.context.clock, (error) => this.absorbError(error));
    this.#checkpointer = new Checkpointer(this.disk, join(path, CHECKPOINT_FILE), inspection.checkpoint);
  }

  get isOnline(): boolean {
    return !this.#failure;
  }

  readonly translateError = (error: unknown): unknown => {
    if (!(error instanceof DiskError)) return error;
    if (this.#failure) return this.#failure;
    const failure = new KafkaError(
      ErrorCode.KAFKA_STORAGE_ERROR,
      `The log directory ${this.path} is offline: ${error.message}`,
    );
    this.#failure = failure;
    this.context.logger.error({ err: error }, failure.message);
    const logs = [...this.logs];
    this.logs.clear();
    for (const log of logs) void this.#track(log.close(failure));
    this.context.noteFailure(this, logs);
    return failure;
  };

  /** For work that has no caller to tell. Only a bug is thrown on. */
  absorbError(error: unknown): void {
    if (!(this.translateError(error) instanceof KafkaError)) throw error;
  }

  /** Claims the directory for this format, and withdraws the clean mark before anything can be written. */
  async begin(meta: MetaProperties): Promise<void> {
    if (!this.inspection.meta) await syncAncestors(this.disk, this.path);
    if (this.inspection.meta?.formatVersion !== FORMAT_VERSION) {
      await replaceFile(this.disk, join(this.path, META_FILE), formatMetaProperties(meta));
    }
    this.disk.removeFile(join(this.path, CLEAN_SHUTDOWN_FILE));
    await this.disk.syncDirectory(this.path);
  }

  /** Calls that come during one sync share the next. */
  syncNames(): Promise<void> {
    if (this.#isNameSyncQueued) return this.#lastNameSync;
    this.#isNameSyncQueued = true;
    return (this.#lastNameSync = this.#lastNameSync.then(() => {
      this.#isNameSyncQueued = false;
      return this.disk.syncDirectory(this.path);
    }));
  }

  create(identity: CopyIdentity, isFuture: boolean): PartitionLog {
    const folder = new LogFolder(this, identity, isFuture);
    return this.adopt(emptyLogState(this.context.pool, folder, marksOfEmptyLog(0)));
  }

  adopt(state: LogState): PartitionLog {
    const log = new PartitionLog(this, state);
    this.logs.add(log);
    this.#checkpointer.noteChanged(state);
    return log;
  }

  /** Closes the log at once, and renames its folder once `ready` has resolved to true. */
  retire(
    log: PartitionLog,
    kind: 'delete' | 'stray',
    ready: Promise<boolean> = Promise.resolve(true),
  ): Promise<void> {
    const { fileDeleteDelayMs, setAsideDelayMs } = this.context.settings;
    const deleteDelayMs = log.isConfigured ? log.config.fileDeleteDelayMs : fileDeleteDelayMs;
    this.logs.delete(log);
    const closed = log.close(new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER, 'The log is no longer here'));
    const retirement = Promise.all([ready, closed]).then(async ([isReady]) => {
      if (!isReady || !this.isOnline) return;
      const { name } = log.state.folder;
      if (name !== undefined) {
        const retiredName = this.remover.retire(
          name,
          kind,
          kind === 'stray' ? setAsideDelayMs : deleteDelayMs,
        );
        if (kind === 'stray')
          this.context.logger.warn(`Set ${name} aside as ${join(this.path, retiredName)}`);
      }
      this.#checkpointer.remove(log.state);
      await this.checkpoint();
    });
    return this.#track(retirement);
  }

  noteMarksChanged(log: LocalLog): void {
    if (log.tasks.isOpen) this.#checkpointer.noteChanged(log.state);
  }

  setMetadataVersion(version: number, unreadTopics: UnreadTopics): void {
    this.#checkpointer.setMetadataVersion(version, unreadTopics);
  }

  async checkpoint(): Promise<void> {
    if (this.#failure) throw this.#failure;
    try {
      await this.#checkpointer.store();
    } catch (error) {
      throw this.translateError(error);
    }
  }

  /** Undefined if asking takes the directory offline. */
  space(): DiskSpace | undefined {
    try {
      return this.disk.space(this.path);
    } catch (error) {
      this.absorbError(error);
      return undefined;
    }
  }

  /** The logs must have been flushed. `ending` is what to leave behind for the next start. */
  async close(ending: 'clean-mark' | 'checkpoint' | 'nothing'): Promise<void> {
    const reason = new KafkaError(ErrorCode.NOT_LEADER_OR_FOLLOWER, 'The broker is shutting down');
    await Promise.all([...this.logs].map((log) => this.#track(log.close(reason))));
    while (this.#closings.size > 0) await Promise.all(this.#closings);
    await this.remover.close();
    try {
      if (ending === 'nothing') return;
      await this.checkpoint();
      if (ending !== 'clean-mark') return;
      this.disk.writeFile(join(this.path, CLEAN_SHUTDOWN_FILE), '');
      await this.disk.syncDirectory(this.path);
    } catch (error) {
      this.absorbError(error);
    } finally {
      this.inspection.lock.release();
    }
  }

  #track(work: Promise<void>): Promise<void> {
    const tracked = work
      .catch((error: unknown) => this.absorbError(error))
      .finally(() => this.#closings.delete(tracked));
    this.#closings.add(tracked);
    return tracked;
  }
}

/** A new directory, and all that is ever synced in it, lasts only if its own name does. */
async function syncAncestors(disk: Disk, path: string): Promise<void> {
  const syncs: Promise<void>[] = [];
  for (let child = path; dirname(child) !== child; child = dirname(child)) {
    // One that this user may not read, or that cannot be synced, is not one that the broker has made.
    syncs.push(disk.syncDirectory(dirname(child)).catch(() => undefined));
  }
  await Promise.all(syncs);
}
