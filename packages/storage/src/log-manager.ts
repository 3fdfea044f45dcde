import assert from 'node:assert/strict';
import { deferred, type Platform } from '@odradek/platform';
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { BackgroundFlusher } from './background-flusher.ts';
import type { LogConfig, LiveLogManagerSettings, LogManagerSettings } from './config.ts';
import type { UnreadTopics } from './directory/checkpoint-format.ts';
import { DirectorySet } from './directory/directory-set.ts';
import { flushForStop } from './directory/final-flush.ts';
import { isLegalIdentity } from './directory/folder-names.ts';
import type { LogDirectory, StorageContext } from './directory/log-directory.ts';
import type { InflaterPlatform } from './inflater/inflater-thread.ts';
import { Inflater } from './inflater/inflater.ts';
import { LogTable } from './log-table.ts';
import type { Log, LogIdentity } from './log.ts';
import type { LocalLog } from './log/local-log.ts';
import { inBackground } from './log/log-tasks.ts';
import { PartitionLog } from './log/partition-log.ts';
import { promoteFutureLog } from './log/promotion.ts';
import { TailCache } from './log/tail-cache.ts';
import { Maintenance } from './maintenance.ts';
import { FilePool } from './segment/file-pool.ts';

export type StoragePlatform = Pick<Platform, 'clock' | 'disk' | 'logger' | 'random'> & InflaterPlatform;
/** `logs` are the current and the future logs that were in the directory. */
export type DirectoryFailureListener = (directory: string, logs: readonly Log[]) => void;

export interface DirectoryDescription {
  readonly path: string;
  readonly online: boolean;
  /** -1 when offline, like `usableBytes`. */
  readonly totalBytes: number;
  readonly usableBytes: number;
  readonly logs: readonly Log[];
  readonly futureLogs: readonly Log[];
}

const MAX_PREFERRED_DIRECTORIES = 100_000;

/** All the logs of a broker. */
export class LogManager {
  readonly inflater: Inflater;
  readonly #context: StorageContext;
  readonly #directories: DirectorySet;
  readonly #flusher: BackgroundFlusher;
  readonly #current = new LogTable();
  readonly #future = new LogTable();
  readonly #offline = new Set<string>();
  readonly #preferredDirectories = new Map<string, string>();
  readonly #failureListeners: DirectoryFailureListener[] = [];
  readonly #damageListeners: ((log: Log) => void)[] = [];
  readonly #promotions = new Map<PartitionLog, Promise<unknown>>();
  #maintenance: Maintenance | undefined;
  #lastIncarnation = 0;
  #isRecovered = false;
  #closing: Promise<void> | undefined;

  /** Locks the directories and reads their identities, changing no data. Throws UserError. */
  static open(platform: StoragePlatform, settings: LogManagerSettings): LogManager {
    return new LogManager(platform, settings);
  }

  private constructor(
    { clock, disk, logger, random, threads }: StoragePlatform,
    settings: LogManagerSettings,
  ) {
    this.inflater = new Inflater({ clock, logger, threads });
    this.#flusher = new BackgroundFlusher(settings.maxUnflushedBytes);
    this.#context = {
      clock,
      logger,
      settings: { ...settings },
      pool: new FilePool(disk, settings.maxOpenFiles),
      inflater: this.inflater,
      tailCache: new TailCache(settings.tailCacheBytes),
      noteWritten: (log, sizeBytes) => this.#flusher.noteWritten(log, sizeBytes),
      flushSoon: (log) => this.#flusher.flushSoon(log),
      noteDamageChanged: (log) => this.#announceDamage(log),
      noteFailure: (directory, logs) => this.#handleLogDirFailure(directory, logs),
    };
    this.#directories = new DirectorySet(this.#context, random);
  }

  /** Undefined while every directory is new. */
  get clusterId(): string | undefined {
    return this.#directories.clusterId;
  }

  get directoryIds(): string[] {
    return this.#directories.online.map((directory) => directory.id);
  }

  /** False for new directories. Recovery withdraws it if it finds a whole log missing. */
  get stoppedCleanly(): boolean {
    return this.#directories.stoppedCleanly;
  }

  get hasOfflineDirectory(): boolean {
    return this.#directories.online.length < this.#directories.paths.length;
  }

  get hasOnlineDirectory(): boolean {
    return this.#directories.online.length > 0;
  }

  get highestMetadataVersion(): number | undefined {
    return this.#directories.metadataVersion;
  }

  /** The highest version does not vouch for these: a log of theirs may never have been created. */
  get unreadTopics(): UnreadTopics {
    return this.#directories.unreadTopics;
  }

  /** Set while the first version is being stored. Until then, a restart would take the directories for wiped. */
  get storingFirstMetadataVersion(): Promise<void> | undefined {
    return this.#directories.storingFirstVersion;
  }

  /** Stored in the background, and only after the logs that were created before it. */
  recordMetadataVersion(version: number, unreadTopics: UnreadTopics = new Map()): void {
    if (!this.#closing) this.#directories.recordMetadataVersion(version, unreadTopics);
  }

  async recover(clusterId: string): Promise<void> {
    this.#directories.assertCluster(clusterId);
    await this.#directories.recover(clusterId);
    const copies = this.#allCopies().sort((a, b) => b.incarnation - a.incarnation);
    this.#lastIncarnation = copies[0]?.incarnation ?? 0;
    for (const log of copies.filter((copy) => !copy.state.folder.isFuture)) {
      if (this.#current.get(log.topicId, log.partition)) void this.#retire(log, 'delete');
      else this.#current.add(log);
    }
    for (const log of copies.filter((copy) => copy.state.folder.isFuture)) {
      const current = this.#current.get(log.topicId, log.partition);
      const isWanted = current && current.incarnation < log.incarnation && !this.#futureOf(log);
      if (isWanted) this.#future.add(log);
      else void this.#retire(log, current ? 'delete' : 'stray');
    }
    this.#isRecovered = true;
  }

  reconfigure(settings: LiveLogManagerSettings): void {
    Object.assign(this.#context.settings, settings);
    this.#maintenance?.paceCleaner();
  }

  startMaintenance(): void {
    this.#maintenance ??= new Maintenance(this.#context, {
      all: () => this.#allCopies(),
      mayCompact: (log) => !this.#futureOf(log) && !this.#promotions.has(log),
      checkpoint: () => {
        this.#flusher.flushSoleReplicas();
        for (const directory of this.#directories.online) inBackground(directory.checkpoint());
      },
    });
  }

  getLog(topicId: string, partition: number): Log | undefined {
    return this.#current.get(topicId, partition);
  }

  getFutureLog(topicId: string, partition: number): Log | undefined {
    return this.#future.get(topicId, partition);
  }

  /** The current logs. */
  allLogs(): Log[] {
    return this.#current.all();
  }

  /** Whether the log was in a directory that has failed since the broker started. */
  isOffline(topicId: string, partition: number): boolean {
    return this.#offline.has(`${topicId} ${partition}`);
  }

  /** In the preferred directory, or else in the one with the fewest logs. */
  createLog(identity: LogIdentity, config: LogConfig): Log {
    const { topic, topicId, partition } = identity;
    assert(this.#isRecovered && !this.getLog(topicId, partition), `Cannot create ${topic}-${partition} now`);
    if (!isLegalIdentity(identity)) {
      throw new KafkaError(ErrorCode.INVALID_TOPIC_EXCEPTION, `"${topic}" is not a legal topic name`);
    }
    const online = this.#directories.online.sort((a, b) => a.logs.size - b.logs.size);
    const preferred = this.#preferredDirectories.get(`${topic} ${partition}`);
    const directory = online.find(({ path }) => path === preferred) ?? online[0];
    if (!directory || this.isOffline(topicId, partition)) {
      throw new KafkaError(
        ErrorCode.KAFKA_STORAGE_ERROR,
        `The log directory of ${topic}-${partition} is offline`,
      );
    }
    this.#preferredDirectories.delete(`${topic} ${partition}`);
    const log = this.#createCopy(directory, identity, false);
    log.configure(config);
    this.#current.add(log);
    return log;
  }

  /** For a log that is not here yet. Throws LOG_DIR_NOT_FOUND or KAFKA_STORAGE_ERROR. */
  setPreferredDirectory(topic: string, partition: number, path: string): void {
    this.#preferredDirectories.set(`${topic} ${partition}`, this.#directories.require(path).path);
    for (const oldest of this.#preferredDirectories.keys()) {
      if (this.#preferredDirectories.size <= MAX_PREFERRED_DIRECTORIES) break;
      this.#preferredDirectories.delete(oldest);
    }
  }

  /** For a log that is not assigned here. Its files stay long enough for an operator to rescue them. */
  setAside(log: Log): void {
    this.abortFutureLog(log);
    own(log).writer.writeQuietly();
    void this.#retire(own(log), 'stray');
  }

  deleteLog(log: Log): void {
    this.abortFutureLog(log);
    void this.#retire(own(log), 'delete');
  }

  /** Returns the future log that is there already, and discards one that is elsewhere. */
  createFutureLog(log: Log, path: string): Log {
    const directory = this.#directories.require(path);
    own(log).tasks.assertOpen();
    const existing = this.#futureOf(log);
    if (existing?.directory === directory.path) return existing;
    this.abortFutureLog(log);
    const future = this.#createCopy(directory, log, true);
    if (own(log).isConfigured) future.configure(own(log).config);
    this.#future.add(future);
    return future;
  }

  abortFutureLog(log: LogIdentity): void {
    const future = this.#futureOf(log);
    if (future) void this.#retire(future, 'delete');
  }

  /** The two must end at the same offset. Returns the new current log; the old one is closed. */
  replaceWithFutureLog(log: Log): Log {
    const [old, future] = [own(log), this.#futureOf(log)];
    assert(future?.logEndOffset === old.logEndOffset, 'The future log has not caught up');
    old.writeNow();
    if (old.isConfigured) future.configure(old.config);
    future.highWatermark = old.highWatermark;
    future.dropCount = old.dropCount + 1;
    future.advanceLogStartOffset(Math.min(old.logStartOffset, future.highWatermark));
    if (old.latestEpoch !== undefined) future.assignEpoch(old.latestEpoch);
    const home = this.#directories.require(future.directory);
    const mayRetireOld = deferred<boolean>();
    const retired = this.#retire(old, 'delete', mayRetireOld.promise);
    this.#future.remove(future);
    this.#current.add(future);
    const promotion = promoteFutureLog(future, () => {
      mayRetireOld.resolve(true);
      return retired;
    }).finally(() => {
      // If the new directory has failed, the old copy may be the only one.
      mayRetireOld.resolve(home.isOnline);
      this.#promotions.delete(future);
    });
    this.#promotions.set(future, promotion);
    inBackground(promotion);
    return future;
  }

  /** The listener is called after the operation that met the failure has thrown. */
  onDirectoryFailure(listener: DirectoryFailureListener): void {
    this.#failureListeners.push(listener);
  }

  /** The listener is called after the operation that changed a log's `damagedRanges` has returned. */
  onDamageChange(listener: (log: Log) => void): void {
    this.#damageListeners.push(listener);
  }

  /** 0 for a directory that is offline. */
  usableBytes(path: string): number {
    return this.#directories.online.find((directory) => directory.path === path)?.space()?.usableBytes ?? 0;
  }

  describeDirectories(): DirectoryDescription[] {
    return this.#directories.paths.map((path) => {
      const space = this.#directories.online.find((directory) => directory.path === path)?.space();
      const isHere = (log: Log): boolean => log.directory === path;
      return {
        path,
        online: space !== undefined,
        totalBytes: space?.totalBytes ?? -1,
        usableBytes: space?.usableBytes ?? -1,
        logs: this.#current.all().filter(isHere),
        futureLogs: this.#future.all().filter(isHere),
      };
    });
  }

  /** Flushes every log, and tells the next start that nothing was lost, unless `clean` is false. */
  close({ clean = true }: { readonly clean?: boolean } = {}): Promise<void> {
    this.#closing ??= this.#close(clean);
    return this.#closing;
  }

  async #close(clean: boolean): Promise<void> {
    this.#maintenance?.stop();
    this.inflater.close();
    if (!this.#isRecovered) return this.#directories.close('nothing');
    await Promise.allSettled(this.#promotions.values());
    await Promise.all(this.#directories.online.map(flushForStop));
    await this.#directories.close(clean ? 'clean-mark' : 'checkpoint');
  }

  #allCopies(): PartitionLog[] {
    return this.#directories.online.flatMap((directory) => [...directory.logs]);
  }

  #futureOf({ topicId, partition }: LogIdentity): PartitionLog | undefined {
    return this.#future.get(topicId, partition);
  }

  #createCopy(
    directory: LogDirectory,
    { topic, topicId, partition }: LogIdentity,
    isFuture: boolean,
  ): PartitionLog {
    // The time keeps incarnations rising even when the latest is in a directory that is offline.
    this.#lastIncarnation = Math.max(this.#lastIncarnation + 1, Math.floor(this.#context.clock.nowMs()));
    return directory.create({ topic, topicId, partition, incarnation: this.#lastIncarnation }, isFuture);
  }

  #forget(log: PartitionLog): void {
    this.#current.remove(log);
    this.#future.remove(log);
    this.#flusher.forget(log);
  }

  async #retire(log: PartitionLog, kind: 'delete' | 'stray', ready?: Promise<boolean>): Promise<void> {
    this.#forget(log);
    if (log.tasks.isOpen) await this.#directories.require(log.directory).retire(log, kind, ready);
  }

  #announceDamage(damaged: LocalLog): void {
    void Promise.resolve().then(() => {
      const log = this.#current.get(damaged.topicId, damaged.partition);
      if (log === damaged) for (const listener of this.#damageListeners) listener(log);
    });
  }

  #handleLogDirFailure(directory: LogDirectory, logs: readonly PartitionLog[]): void {
    for (const log of logs) {
      if (this.getLog(log.topicId, log.partition) === log)
        this.#offline.add(`${log.topicId} ${log.partition}`);
      this.#forget(log);
    }
    void Promise.resolve().then(() => {
      for (const listener of this.#failureListeners) listener(directory.path, logs);
    });
  }
}

function own(log: Log): PartitionLog {
  assert(log instanceof PartitionLog);
  return log;
}
