import assert from 'node:assert/strict';
import { join } from 'node:path';
import { type Disk, sleep, UserError } from '@odradek/platform';
import { batchLastOffset, buildBatch, KafkaError } from '@odradek/protocol';
import { DEFAULT_LOG_CONFIG, type Log, type LogConfig } from '@odradek/storage';
import { validBatch } from '../batch-samples.ts';
import type { Dice } from '../dice.ts';
import { CLEANER_BACKOFF_MS, LOG_DIRECTORY, PARTITION, readAll, recoverLogs } from '../log-samples.ts';
import { mutateBytes, mutateNumber } from '../mutate.ts';
import { allowing, inSandbox, type SandboxPlatform } from '../sandbox.ts';

const CONFIG: LogConfig = {
  ...DEFAULT_LOG_CONFIG,
  segmentBytes: 1500,
  indexIntervalBytes: 200,
  timestampBeforeMaxMs: Infinity,
  timestampAfterMaxMs: Infinity,
  cleanupPolicy: ['compact'],
};
const BATCH_COUNT = 24;
const LAST_EPOCH = 3;
const TEXT_FILE = /checkpoint|properties|metadata/;

/** Whatever is in its files, a log directory is refused with a reason, or serves with Kafka's errors at worst. */
export function fuzzRecovery(dice: Dice): Promise<void> {
  return inSandbox(dice, async (platform) => {
    const { batches, aborted } = await writeLog(dice, platform);
    const paths = filesIn(platform.disk, LOG_DIRECTORY);
    const damaged = dice.some(2, () => dice.pick(paths));
    for (const path of damaged) damage(dice, platform.disk, path);

    const manager = await allowing(UserError, () => recoverLogs(platform));
    if (!manager) return;
    for (const log of manager.allLogs()) {
      if (!damaged.some((path) => path.endsWith('.log'))) {
        await checkNothingIsSkipped(log, batches);
        assert.deepEqual(
          log.abortedTransactions(0, log.logEndOffset),
          aborted,
          'Other transactions count as aborted',
        );
      }
      await exercise(log);
    }
    await sleep(platform.clock, 3 * CLEANER_BACKOFF_MS);
    await manager.close();
  });
}

async function writeLog(
  dice: Dice,
  platform: SandboxPlatform,
): Promise<{ batches: Buffer[]; aborted: unknown }> {
  const manager = await recoverLogs(platform);
  const log = manager.createLog(PARTITION, { ...CONFIG, cleanupPolicy: ['delete'] });
  for (let count = 1; count <= BATCH_COUNT; count++) {
    const leaderEpoch = Math.floor((count * LAST_EPOCH) / BATCH_COUNT);
    const producer = { producerId: count, producerEpoch: 0 };
    const isTransactional = dice.chance(0.4);
    const guard = isTransactional ? log.guardTransaction(count, 0, 0) : undefined;
    log.appendAsLeader(validBatch(dice, { ...producer, baseSequence: 0, isTransactional }), leaderEpoch, {
      guard,
    });
    // Some transactions stay open.
    if (isTransactional && dice.chance(0.9))
      log.appendMarker({ ...producer, coordinatorEpoch: 0, isCommit: dice.chance(0.3) }, leaderEpoch);
  }
  await log.whenWritten();
  log.highWatermark = log.logEndOffset;
  const batches = await readAll(log);
  const aborted = log.abortedTransactions(0, log.logEndOffset);
  await manager.close();
  return { batches, aborted };
}

/** Whole segments give the batch that is asked for, or an error. Backwards, so that each read needs the index. */
async function checkNothingIsSkipped(log: Log, written: readonly Buffer[]): Promise<void> {
  assert.equal(log.logStartOffset, 0, 'The start of the log is lost');
  for (const batch of written.toReversed()) {
    const offset = batchLastOffset(batch);
    assert(offset < log.logEndOffset, `Offset ${offset} is lost`);
    const read = await allowing(KafkaError, () => log.read(offset, log.logEndOffset, 1, true));
    assert(!read || batch.equals(Buffer.concat(read)), `A read from offset ${offset} gives another batch`);
  }
}

function filesIn(disk: Disk, directory: string): string[] {
  return disk
    .list(directory)
    .flatMap(({ name, isDirectory }) =>
      isDirectory ? filesIn(disk, join(directory, name)) : join(directory, name),
    );
}

function damage(dice: Dice, disk: Disk, path: string): void {
  const bytes = disk.readFile(path) ?? Buffer.alloc(0);
  const mutate = TEXT_FILE.test(path) && dice.chance(0.7) ? mutateNumber : mutateBytes;
  if (dice.chance(0.1)) disk.removeFile(path);
  else disk.writeFile(path, mutate(dice, bytes));
  // Without the checkpoint no byte is trusted, so the damage meets the scan and not only the readers.
  if (dice.chance(0.2)) disk.removeFile(join(LOG_DIRECTORY, 'partitions-checkpoint'));
}

async function exercise(log: Log): Promise<void> {
  const { logStartOffset, highWatermark, logEndOffset } = log;
  assert(0 <= logStartOffset && logStartOffset <= highWatermark && highWatermark <= logEndOffset);
  const steps = [
    () => log.configure(CONFIG),
    () => readAll(log),
    () => log.offsetForTimestamp(1),
    () => log.offsetOfMaxTimestamp(),
    () => log.endOffsetForEpoch(1),
    () => log.abortedTransactions(logStartOffset, log.lastStableOffset),
    () => log.appendAsLeader(buildBatch([{ key: Buffer.from('key') }]), LAST_EPOCH + 1),
    () => log.whenWritten(),
    () => log.truncateTo(Math.max(logStartOffset, logEndOffset - 10)),
  ];
  for (const step of steps) await allowing<unknown>(KafkaError, step);
}
