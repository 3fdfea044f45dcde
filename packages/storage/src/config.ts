/** A topic's settings, with the meanings of Kafka's topic keys. */
export interface LogConfig {
  readonly segmentBytes: number;
  readonly segmentMs: number;
  readonly segmentJitterMs: number;
  readonly segmentIndexBytes: number;
  readonly indexIntervalBytes: number;
  readonly compressionType: 'producer' | 'uncompressed' | 'gzip' | 'snappy' | 'lz4' | 'zstd';
  /** For the batches that the broker re-encodes. A codec that is not named has its default. */
  readonly compressionLevels: Readonly<Partial<Record<LogConfig['compressionType'], number>>>;
  /** How long the files of this log stay once it is deleted. */
  readonly fileDeleteDelayMs: number;
  readonly maxMessageBytes: number;
  readonly maxDecompressedRecordBytes: number;
  readonly timestampType: 'CreateTime' | 'LogAppendTime';
  readonly timestampBeforeMaxMs: number;
  readonly timestampAfterMaxMs: number;
  readonly cleanupPolicy: readonly ('delete' | 'compact')[];
  /** Negative for no limit. */
  readonly retentionMs: number;
  /** Negative for no limit. */
  readonly retentionBytes: number;
  readonly flushMessages: number;
  readonly flushMs: number;
  readonly deleteRetentionMs: number;
  readonly minCompactionLagMs: number;
  readonly maxCompactionLagMs: number;
  readonly minCleanableDirtyRatio: number;
}

export interface LogManagerSettings {
  readonly brokerId: number;
  readonly directories: readonly string[];
  readonly retentionCheckIntervalMs: number;
  /** How often high watermarks and recovery points are stored. */
  readonly checkpointIntervalMs: number;
  /** How long the files of a deleted log stay, if it had no config or the broker has restarted since. */
  readonly fileDeleteDelayMs: number;
  /** How long the files of a log that was set aside stay. */
  readonly setAsideDelayMs: number;
  readonly producerIdExpirationMs: number;
  readonly producerIdExpirationCheckIntervalMs: number;
  readonly cleanerEnabled: boolean;
  readonly cleanerBackoffMs: number;
  /** The most that the cleaner's map of keys may take. */
  readonly cleanerBufferBytes: number;
  /** What compaction may read and write. */
  readonly cleanerBytesPerSecond: number;
  /** Across all logs. */
  readonly tailCacheBytes: number;
  /** Across all logs. It bounds what a restart after a crash has to scan. */
  readonly maxUnflushedBytes: number;
  readonly maxOpenFiles: number;
  /** Whether the only replica that holds a write syncs it before it counts. */
  readonly syncsSoleReplica: boolean;
  /** With this many logs to flush in a directory, a stop syncs its whole file system instead of each file. */
  readonly minLogsToSyncFileSystem: number;
  /** The least pause between two passes of the scrub. */
  readonly scrubIntervalMs: number;
  /** 0 turns the scrub off. */
  readonly scrubBytesPerSecond: number;
}

/** Those that can change while the broker runs. */
export type LiveLogManagerSettings = Pick<
  LogManagerSettings,
  'cleanerBackoffMs' | 'cleanerBufferBytes' | 'cleanerBytesPerSecond' | 'producerIdExpirationMs'
>;

const MEBIBYTE = 1024 * 1024;
const DAY_MS = 24 * 60 * 60 * 1000;
const UNLIMITED = Number.MAX_SAFE_INTEGER;

export const DEFAULT_LOG_CONFIG: LogConfig = {
  segmentBytes: 1024 * MEBIBYTE,
  segmentMs: 7 * DAY_MS,
  segmentJitterMs: 0,
  segmentIndexBytes: 10 * MEBIBYTE,
  indexIntervalBytes: 4096,
  compressionType: 'producer',
  compressionLevels: {},
  fileDeleteDelayMs: 60_000,
  maxMessageBytes: MEBIBYTE + 12,
  maxDecompressedRecordBytes: UNLIMITED,
  timestampType: 'CreateTime',
  timestampBeforeMaxMs: UNLIMITED,
  timestampAfterMaxMs: UNLIMITED,
  cleanupPolicy: ['delete'],
  retentionMs: 7 * DAY_MS,
  retentionBytes: -1,
  flushMessages: UNLIMITED,
  flushMs: UNLIMITED,
  deleteRetentionMs: DAY_MS,
  minCompactionLagMs: 0,
  maxCompactionLagMs: UNLIMITED,
  minCleanableDirtyRatio: 0.5,
};

export const DEFAULT_LOG_MANAGER_SETTINGS: Omit<LogManagerSettings, 'brokerId' | 'directories'> = {
  retentionCheckIntervalMs: 300_000,
  checkpointIntervalMs: 5000,
  fileDeleteDelayMs: 60_000,
  setAsideDelayMs: DAY_MS,
  producerIdExpirationMs: DAY_MS,
  producerIdExpirationCheckIntervalMs: 600_000,
  cleanerEnabled: true,
  cleanerBackoffMs: 15_000,
  cleanerBufferBytes: 128 * MEBIBYTE,
  cleanerBytesPerSecond: Infinity,
  tailCacheBytes: 32 * MEBIBYTE,
  maxUnflushedBytes: 128 * MEBIBYTE,
  maxOpenFiles: 2048,
  syncsSoleReplica: true,
  minLogsToSyncFileSystem: 128,
  scrubIntervalMs: 10_000,
  scrubBytesPerSecond: 16 * MEBIBYTE,
};

/** Timers cannot wait longer: about 25 days. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
