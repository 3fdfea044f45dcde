import { join, resolve } from 'node:path';
import { ManualClock, seededRandom, silentLogger, type Disk } from '@odradek/platform';
import { batchLastOffset, buildBatch, readRecords, splitBatches, type BatchOptions } from '@odradek/protocol';
import {
  DEFAULT_LOG_CONFIG,
  DEFAULT_LOG_MANAGER_SETTINGS,
  LogManager,
  type Log,
  type LogConfig,
  type LogManagerSettings,
} from '../index.ts';
import { MemoryDisk } from './memory-disk.ts';

export const NOW_MS = new ManualClock().nowMs();
export const [A, B] = [resolve('/a'), resolve('/b')];
export const ORDERS = { topic: 'orders', topicId: 'id-1', partition: 0 };
export const ORDERS_FOLDER = join(A, 'orders-0');
export const segmentFile = (offset: number, suffix = '.log') =>
  join(ORDERS_FOLDER, String(offset).padStart(20, '0') + suffix);

export function openManager(
  disk: Disk,
  settings: Partial<LogManagerSettings> = {},
  clock = new ManualClock(),
) {
  return LogManager.open(
    { disk, clock, logger: silentLogger, random: seededRandom(1) },
    {
      ...DEFAULT_LOG_MANAGER_SETTINGS,
      brokerId: 1,
      directories: [A],
      retentionCheckIntervalMs: 1000,
      cleanerBackoffMs: 1000,
      ...settings,
    },
  );
}

export interface FixtureOptions {
  disk?: MemoryDisk;
  config?: Partial<LogConfig>;
  settings?: Partial<LogManagerSettings>;
}

/** A recovered manager with the log `orders-0`, which is created if it is not there. */
export async function start(options: FixtureOptions = {}) {
  const { disk = new MemoryDisk(), settings } = options;
  const clock = new ManualClock();
  for (const path of settings?.directories ?? [A]) disk.makeDirectory(path);
  await disk.syncDirectory(resolve('/'));
  const manager = openManager(disk, settings, clock);
  await manager.recover('cluster');
  manager.startMaintenance();
  const config = { ...DEFAULT_LOG_CONFIG, ...options.config };
  const log = manager.getLog(ORDERS.topicId, 0) ?? manager.createLog(ORDERS, config);
  log.configure(config);
  /** Moves time on, and waits until the disk has been left alone for a while. */
  const settle = async (durationMs = 0) => {
    await clock.advance(durationMs);
    const { beforeStep } = disk;
    let quietTurns = 0;
    disk.beforeStep = (step, path) => {
      quietTurns = 0;
      beforeStep(step, path);
    };
    for (let { readBytes } = disk; quietTurns++ < 10; { readBytes } = disk) {
      await new Promise(setImmediate);
      if (disk.readBytes !== readBytes) quietTurns = 0;
    }
    disk.beforeStep = beforeStep;
  };
  const restart = async (how: 'close' | 'kill'): Promise<Fixture> => {
    if (how === 'close') await manager.close();
    return start({ ...options, disk: disk.afterKill() });
  };
  return { disk, clock, manager, log, config, settle, restart };
}

export interface Fixture {
  disk: MemoryDisk;
  clock: ManualClock;
  manager: LogManager;
  log: Log;
  config: LogConfig;
  settle(durationMs?: number): Promise<void>;
  restart(how: 'close' | 'kill'): Promise<Fixture>;
}

/** `key=value` has a key, and `key=` is a tombstone. */
export function batchOf(texts: string[], options: BatchOptions = {}) {
  const records = texts.map((text) => {
    const [key, value] = text.includes('=') ? text.split('=') : [undefined, text];
    return { key: key ? Buffer.from(key) : null, value: value ? Buffer.from(value) : null };
  });
  return buildBatch(records, { timestamp: NOW_MS, ...options });
}

/** Appends a batch for each text, waits until they are written, and commits them. */
export async function commit(log: Log, texts: string[], options: BatchOptions = {}) {
  for (const text of texts) log.appendAsLeader(batchOf([text], options), options.leaderEpoch ?? 0);
  await log.whenWritten();
  log.highWatermark = log.logEndOffset;
}

export const numbered = (count: number, prefix = 'v') => Array.from({ length: count }, (_, n) => prefix + n);

export const batchesIn = (buffers: Buffer[]) => [...splitBatches(Buffer.concat(buffers))];

export async function allBatches(log: Log, maxBytes = 1 << 20) {
  const batches: Buffer[] = [];
  for (let offset = log.logStartOffset; ;) {
    const read = batchesIn(await log.read(offset, log.logEndOffset, maxBytes, true));
    const last = read.at(-1);
    if (!last) return batches;
    batches.push(...read);
    offset = batchLastOffset(last) + 1;
  }
}

/** Each record in the notation of `batchOf`. */
export async function contents(log: Log) {
  return (await allBatches(log))
    .flatMap((batch) => readRecords(batch))
    .filter(({ offset }) => offset >= log.logStartOffset)
    .map(({ key, value }) => (key ? `${key}=` : '') + (value ?? ''));
}

export const namesIn = (disk: Disk, path: string) => disk.list(path).map(({ name }) => name);
