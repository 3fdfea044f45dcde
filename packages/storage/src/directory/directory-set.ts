import { resolve } from 'node:path';
import { DiskError, type Random, randomUuid, UserError } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { inBackground } from '../log/log-tasks.ts';
import type { UnreadTopics } from './checkpoint-format.ts';
import { loadDirectory } from './directory-loading.ts';
import { inspectDirectory } from './inspection.ts';
import { LogDirectory, type StorageContext } from './log-directory.ts';

/** All of log.dirs, and what they must agree on: the cluster, and the highest metadata version. */
export class DirectorySet {
  readonly paths: readonly string[];
  clusterId: string | undefined;
  stoppedCleanly: boolean;
  metadataVersion: number | undefined;
  unreadTopics: UnreadTopics;
  readonly #context: StorageContext;
  readonly #opened: LogDirectory[] = [];
  #storingVersion: Promise<void> | undefined;
  #hasStoredVersion: boolean;

  constructor(context: StorageContext, random: Random) {
    this.#context = context;
    this.paths = context.settings.directories.map((path) => resolve(path));
    const repeated = this.paths.find((path, index) => this.paths.indexOf(path) !== index);
    if (repeated) throw new UserError(`log.dirs names ${repeated} twice`);
    try {
      this.#openAll(random);
    } catch (error) {
      for (const directory of this.#opened) directory.inspection.lock.release();
      throw error;
    }
    const used = this.#opened.map(({ inspection }) => inspection).filter(({ meta }) => meta);
    this.stoppedCleanly = used.length > 0 && used.every(({ isMarkedClean }) => isMarkedClean);
    const versions = used.flatMap(({ checkpoint }) => checkpoint?.metadataVersion ?? []);
    this.metadataVersion = versions.length > 0 ? Math.max(...versions) : undefined;
    this.#hasStoredVersion = versions.length > 0;
    const latest = used.find(({ checkpoint }) => checkpoint?.metadataVersion === this.metadataVersion);
    this.unreadTopics = latest?.checkpoint?.unreadTopics ?? new Map();
  }

  get online(): LogDirectory[] {
    return this.#opened.filter((directory) => directory.isOnline);
  }

  get storingFirstVersion(): Promise<void> | undefined {
    return this.#hasStoredVersion ? undefined : this.#storingVersion;
  }

  /** Throws Kafka's error for a path that is unknown or offline. */
  require(path: string): LogDirectory {
    const directory = this.online.find((candidate) => candidate.path === resolve(path));
    if (directory) return directory;
    throw this.paths.includes(resolve(path))
      ? new KafkaError(ErrorCode.KAFKA_STORAGE_ERROR, `The log directory ${path} is offline`)
      : new KafkaError(ErrorCode.LOG_DIR_NOT_FOUND, `${path} is not in log.dirs`);
  }

  assertCluster(clusterId: string): void {
    const foreign = this.#opened.find(({ inspection: { meta } }) => meta && meta.clusterId !== clusterId);
    if (!foreign) return;
    throw new UserError(
      `The log directory ${foreign.path} holds data of cluster ${foreign.inspection.meta?.clusterId ?? ''}, not of cluster ${clusterId}`,
    );
  }

  async recover(clusterId: string): Promise<void> {
    this.clusterId = clusterId;
    const { brokerId } = this.#context.settings;
    for (const directory of this.#opened) {
      try {
        await directory.begin({ brokerId, clusterId, directoryId: directory.id });
        if (!(await loadDirectory(this.#context, directory))) this.stoppedCleanly = false;
        // Recovery may have moved a recovery point back, and the old one must not outlast the next write.
        await directory.checkpoint();
      } catch (error) {
        directory.absorbError(error);
      }
    }
    if (this.online.length === 0)
      throw new UserError(`No log directory can be used: ${this.paths.join(', ')}`);
  }

  recordMetadataVersion(version: number, unreadTopics: UnreadTopics): void {
    if (version <= (this.metadataVersion ?? -1)) return;
    this.metadataVersion = version;
    this.unreadTopics = unreadTopics;
    if (this.#storingVersion) return;
    this.#storingVersion = this.#storeMetadataVersion();
    inBackground(this.#storingVersion);
  }

  async close(ending: Parameters<LogDirectory['close']>[0]): Promise<void> {
    await this.#storingVersion;
    await Promise.all(this.#opened.map((directory) => directory.close(ending)));
  }

  #openAll(random: Random): void {
    const { pool, logger, settings } = this.#context;
    const faults: string[] = [];
    for (const path of this.paths) {
      try {
        const inspection = inspectDirectory(pool.disk, logger, path, settings.brokerId);
        const id = inspection.meta?.directoryId ?? randomUuid(random);
        this.#opened.push(new LogDirectory(this.#context, path, id, inspection));
        this.clusterId ??= inspection.meta?.clusterId;
      } catch (error) {
        if (!(error instanceof DiskError)) throw error;
        faults.push(`${path}: ${error.message}`);
      }
    }
    if (this.#opened.length === 0) throw new UserError(`No log directory can be used. ${faults.join('; ')}`);
    for (const fault of faults) logger.error(`A log directory is offline. ${fault}`);
    if (this.clusterId !== undefined) this.assertCluster(this.clusterId);
  }

  /** A stored version vouches for the logs created before it, in whichever directory, so they go first. */
  async #storeMetadataVersion(): Promise<void> {
    for (
      let stored: number | undefined;
      this.metadataVersion !== undefined && stored !== this.metadataVersion;
    ) {
      stored = this.metadataVersion;
      const unreadTopics = this.unreadTopics;
      if (this.online.length > 1) await this.#checkpointAll();
      for (const directory of this.online) directory.setMetadataVersion(stored, unreadTopics);
      await this.#checkpointAll();
    }
    this.#storingVersion = undefined;
    this.#hasStoredVersion = true;
  }

  async #checkpointAll(): Promise<void> {
    await Promise.all(
      this.online.map((directory) =>
        directory.checkpoint().catch((error: unknown) => directory.absorbError(error)),
      ),
    );
  }
}
