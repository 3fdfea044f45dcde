import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { seededRandom } from '@odradek/platform';
import { batchCompression, ErrorCode } from '@odradek/protocol';
import {
  A,
  allBatches,
  batchesIn,
  batchOf,
  commit,
  contents,
  namesIn,
  NOW_MS,
  numbered,
  ORDERS,
  ORDERS_FOLDER,
  segmentFile,
  start,
} from '../test-support/fixture.ts';

const error = (code: number) => expect.objectContaining({ code });
const segmentCount = (disk) => namesIn(disk, ORDERS_FOLDER).filter((name) => name.endsWith('.log')).length;

describe('appending', () => {
  it('writes the appends of one turn together, and only then reports them as written', async () => {
    const { log, disk } = await start();
    const writes: string[] = [];
    disk.beforeStep = (step, path) => void (step === 'write' && path.endsWith('.log') && writes.push(path));
    expect(log.appendAsLeader(batchOf(['a', 'b']), 0)).toMatchObject({ baseOffset: 0, lastOffset: 1 });
    expect(log.appendAsLeader(batchOf(['c']), 0)).toMatchObject({ baseOffset: 2, logAppendTimeMs: -1 });
    expect([log.logEndOffset, log.writtenEndOffset]).toEqual([3, 0]);
    await log.whenWritten();
    expect([log.writtenEndOffset, writes]).toEqual([3, [segmentFile(0)]]);
  });

  it.each([
    [
      'a transactional batch',
      { isTransactional: true, producerId: 1, producerEpoch: 0, baseSequence: 0 },
      {},
      ErrorCode.INVALID_TXN_STATE,
    ],
    ['a control batch', { isControl: true }, {}, ErrorCode.INVALID_RECORD],
    ['a batch larger than a segment', {}, { segmentBytes: 20 }, ErrorCode.RECORD_LIST_TOO_LARGE],
    ['a keyless record when compacted', {}, { cleanupPolicy: ['compact'] }, ErrorCode.INVALID_RECORD],
  ])('refuses %s', async (_name, options, config, code) => {
    const { log } = await start({ config });
    expect(() => log.appendAsLeader(batchOf(['a'], options), 0)).toThrow(error(code));
    expect(log.logEndOffset).toBe(0);
  });

  it("stores batches in the topic's codec", async () => {
    const { log } = await start({ config: { compressionType: 'gzip' } });
    await commit(log, ['a']);
    expect((await allBatches(log)).map((batch) => batchCompression(batch))).toEqual(['gzip']);
  });

  it('refuses replicated batches that overlap the log, all or none', async () => {
    const { log } = await start();
    const batches = [batchOf(['a', 'b']), batchOf(['c'], { baseOffset: 1 })];
    expect(() => log.appendAsFollower(batches)).toThrow(error(ErrorCode.CORRUPT_MESSAGE));
    expect(log.logEndOffset).toBe(0);
  });

  it('takes a first replicated batch that begins before the start offset', async () => {
    const { log } = await start();
    log.truncateFullyAndStartAt(11);
    log.appendAsFollower(batchOf(['a', 'b'], { baseOffset: 10 }));
    await log.whenWritten();
    expect([log.logStartOffset, await contents(log)]).toEqual([10, ['a', 'b']]);
  });

  it('copies a gap wider than an index can span', async () => {
    const { log, restart } = await start();
    log.appendAsFollower([batchOf(['a']), batchOf(['b'], { baseOffset: 2 ** 33 })]);
    await log.whenWritten();
    expect(await contents((await restart('kill')).log)).toEqual(['a', 'b']);
  });

  it.each([
    ['size', { segmentBytes: 150 }, 0, 3],
    ['time', { segmentMs: 25 }, 10, 2],
    ['index size', { segmentIndexBytes: 24, indexIntervalBytes: 1 }, 0, 2],
  ])('rolls segments by %s', async (_name, config, stepMs, expected) => {
    const { log, disk } = await start({ config });
    for (let n = 0; n < 6; n++) await commit(log, ['a'], { timestamp: NOW_MS + n * stepMs });
    expect(segmentCount(disk)).toBe(expected);
  });
});

describe('flushing', () => {
  const powerLoss = async (disk) =>
    contents((await start({ disk: disk.afterPowerLoss({ fraction: () => 1 }) })).log);

  it('reports nothing as written before flush.messages has synced it', async () => {
    const { log, disk } = await start({ config: { flushMessages: 2 } });
    await commit(log, ['a']);
    expect(await powerLoss(disk)).toEqual([]);
    await commit(log, ['b']);
    expect(await powerLoss(disk)).toEqual(['a', 'b']);
  });

  it('syncs after flush.ms', async () => {
    const { log, disk, settle } = await start({ config: { flushMs: 100 } });
    await commit(log, ['a']);
    await settle(99);
    expect(await powerLoss(disk)).toEqual([]);
    await settle(1);
    expect(await powerLoss(disk)).toEqual(['a']);
  });

  it('leaves little for a restart to read, whenever the crash comes', async () => {
    const { log, disk, settle } = await start({ settings: { maxUnflushedBytes: 5000 } });
    const crashes = [];
    disk.beforeStep = (step) => void (step === 'rename' && crashes.push(disk.afterKill()));
    for (let n = 0; n < 30; n++) {
      await commit(log, ['x'.repeat(6000)]);
      await settle();
    }
    expect(crashes.length).toBeGreaterThanOrEqual(30);
    for (const crashed of crashes) expect((await start({ disk: crashed })).disk.readBytes).toBeLessThan(7000);
    expect(namesIn(disk, ORDERS_FOLDER).filter((name) => name.endsWith('.snapshot')).length).toBeLessThan(7);
  });
});

describe('reading', () => {
  it.each([0, 1 << 20])('honours the limits with a tail cache of %d bytes', async (tailCacheBytes) => {
    const { log } = await start({ settings: { tailCacheBytes } });
    for (const text of ['a', 'b', 'c']) log.appendAsLeader(batchOf([text]), 0);
    const size = batchOf(['a']).length;
    const count = async (...args) => batchesIn(await log.read(...args)).length;
    expect(Array.isArray(log.read(0, 3, 1, true))).toBe(tailCacheBytes > 0);
    expect([await count(0, 3, 1, true), await count(0, 3, 1, false)]).toEqual([1, 0]);
    expect([
      await count(0, 3, 2 * size + 1, false),
      await count(1, 2, 999, true),
      await count(3, 3, 999, true),
    ]).toEqual([2, 1, 0]);
    expect(() => log.read(4, 4, 999, true)).toThrow(error(ErrorCode.OFFSET_OUT_OF_RANGE));
  });

  it('does not let a small view pin a large buffer', async () => {
    const { log } = await start({ settings: { tailCacheBytes: 100_000 } });
    const batch = batchOf(['a']);
    log.appendAsLeader(Buffer.concat([batch], 200_000).subarray(0, batch.length), 0);
    await expect(log.read(0, 1, 999, true)).resolves.toHaveLength(1);
  });

  it('returns nothing of a log that was truncated during the read', async () => {
    const { log } = await start({ settings: { tailCacheBytes: 0 } });
    await commit(log, ['a', 'b']);
    const read = log.read(0, 2, 999, true);
    log.truncateTo(1);
    log.appendAsLeader(batchOf(['other']), 1);
    expect(await read).toEqual([]);
  });

  it('fails a read of a log that is deleted meanwhile', async () => {
    const { log, manager } = await start({ settings: { tailCacheBytes: 0 } });
    await commit(log, ['a']);
    const read = log.read(0, 1, 999, true);
    manager.deleteLog(log);
    await expect(read).rejects.toEqual(error(ErrorCode.NOT_LEADER_OR_FOLLOWER));
  });

  it('keeps few files open', async () => {
    const { manager, disk, config } = await start({ settings: { maxOpenFiles: 3, tailCacheBytes: 0 } });
    const logs = numbered(10).map((topicId) => manager.createLog({ ...ORDERS, topicId }, config));
    for (const log of logs) await commit(log, [log.topicId]);
    expect((await Promise.all(logs.map(contents))).flat()).toEqual(numbered(10));
    expect(disk.openFiles.size).toBe(3);
  });

  it('finds the greatest timestamp among the records that are left', async () => {
    const { log } = await start();
    for (const timestamp of [9, 3, 7, 7]) await commit(log, ['a'], { timestamp });
    expect(await log.offsetOfMaxTimestamp()).toEqual({ offset: 0, timestamp: 9, leaderEpoch: 0 });
    log.advanceLogStartOffset(1);
    expect(await log.offsetOfMaxTimestamp()).toMatchObject({ offset: 2, timestamp: 7 });
  });
});

describe('leader epochs', () => {
  it('places an epoch as KIP-279 does', async () => {
    const { log, manager, disk } = await start();
    await commit(log, ['a', 'b'], { leaderEpoch: 2 });
    await commit(log, ['c'], { leaderEpoch: 5 });
    log.assignEpoch(7);
    const ends = [1, 2, 4, 5, 7, 8].map((epoch) => Object.values(log.endOffsetForEpoch(epoch)));
    expect(ends).toEqual([
      [1, 0],
      [2, 2],
      [2, 2],
      [5, 3],
      [7, 3],
      [-1, -1],
    ]);
    expect([log.latestEpoch, log.lastBatchEpoch]).toEqual([7, 5]);
    log.truncateTo(3);
    expect(log.latestEpoch).toBe(5);
    await manager.close();
    expect(String(disk.readFile(join(ORDERS_FOLDER, 'leader-epoch-checkpoint')))).toBe(
      '1\n2\n2 0\n5 2\n2521801270\n',
    );
  });
});

describe('retention', () => {
  const config = { segmentBytes: 150, retentionMs: 5000 };

  it('deletes by time up to the high watermark, then the active segment too', async () => {
    const { log, disk, settle, restart } = await start({ config });
    await commit(log, numbered(6));
    log.highWatermark = 3;
    await settle(5000);
    expect(log.logStartOffset).toBe(0);
    await settle(1000);
    expect([log.logStartOffset, segmentCount(disk)]).toEqual([2, 2]);
    log.highWatermark = 6;
    await settle(1000);
    expect([log.sizeBytes, segmentCount(disk)]).toEqual([0, 0]);
    expect((await restart('kill')).log).toMatchObject({
      logStartOffset: 6,
      logEndOffset: 6,
      lastBatchEpoch: 0,
    });
  });

  it('keeps at least retention.bytes', async () => {
    const { log, settle } = await start({ config: { ...config, retentionBytes: 200 } });
    await commit(log, numbered(8));
    await settle(1000);
    expect(await contents(log)).toEqual(['v4', 'v5', 'v6', 'v7']);
  });

  it('deletes from a compacted log only what lies below the start offset, which survives a crash', async () => {
    const { log, disk, settle, restart } = await start({
      config: { ...config, cleanupPolicy: ['compact'] },
      settings: { cleanerEnabled: false },
    });
    await commit(log, numbered(6, 'k='));
    expect(() => log.advanceLogStartOffset(7)).toThrow(error(ErrorCode.OFFSET_OUT_OF_RANGE));
    log.advanceLogStartOffset(3);
    await log.whenStartOffsetStored();
    expect((await restart('kill')).log.logStartOffset).toBe(3);
    await settle(9000);
    expect([log.logStartOffset, segmentCount(disk)]).toEqual([3, 2]);
  });
});

describe('recovery', () => {
  it.each(['flushed', 'unflushed'])('never finds a truncated %s batch committed', async (tail) => {
    const { log, disk, settle } = await start();
    await commit(log, ['a']);
    log.appendAsLeader(batchOf(['stale']), 0);
    await log.whenWritten();
    await (tail === 'flushed' ? log.durability.flush() : log.durability.sync());
    const random = seededRandom(1);
    const crashes = [];
    disk.beforeStep = () => {
      crashes.push(disk.afterKill(), ...Array.from({ length: 10 }, () => disk.afterPowerLoss(random)));
    };
    log.truncateTo(1);
    log.appendAsLeader(batchOf(['fresh']), 1);
    log.highWatermark = 2;
    await log.storeMarks();
    await settle();
    await log.storeMarks();

    const committedIn = async (crashed) => {
      const after = (await start({ disk: crashed })).log;
      return (await contents(after)).slice(0, after.highWatermark);
    };
    expect(crashes.length).toBeGreaterThan(50);
    for (const crashed of crashes) expect(await committedIn(crashed)).not.toContain('stale');
    expect(await committedIn(disk.afterKill())).toEqual(['a', 'fresh']);
  });

  it('reads a trimmed log that no checkpoint knows', async () => {
    const { log, disk, manager, settle, restart } = await start({
      config: { segmentBytes: 150, retentionBytes: 100 },
    });
    await commit(log, numbered(6));
    await settle(1000);
    await manager.close();
    disk.writeFile(join(A, 'partitions-checkpoint'), 'damaged');
    const after = await restart('kill');
    expect([after.manager.stoppedCleanly, await contents(after.log)]).toEqual([false, ['v4', 'v5']]);
  });

  it('cuts a torn tail, and appends after it', async () => {
    const { log, disk, restart } = await start();
    await commit(log, ['a', 'b']);
    disk.writeFile(segmentFile(0), disk.readFile(segmentFile(0)).subarray(0, -3));
    const after = await restart('kill');
    await commit(after.log, ['c']);
    expect(await contents((await after.restart('kill')).log)).toEqual(['a', 'c']);
  });

  it.each([
    ['missing', (disk, path) => disk.removeFile(path)],
    ['garbled', (disk, path) => disk.writeFile(path, Buffer.alloc(24, 0xff))],
  ])('rebuilds %s indexes, epochs and snapshots', async (_name, damage) => {
    const { log, disk, manager, restart } = await start({
      config: { segmentBytes: 400, indexIntervalBytes: 1 },
    });
    const nth = (n) => ({ timestamp: NOW_MS + n, producerId: 1, producerEpoch: 0, baseSequence: n });
    for (let n = 0; n < 13; n++) await commit(log, [`v${n}`], { ...nth(n), leaderEpoch: n });
    await manager.close();
    for (const name of namesIn(disk, ORDERS_FOLDER)) {
      if (/index|snapshot|epoch/.test(name)) damage(disk, join(ORDERS_FOLDER, name));
    }
    const after = (await restart('kill')).log;
    expect(await contents(after)).toEqual(numbered(13));
    expect(await after.offsetForTimestamp(NOW_MS + 7)).toMatchObject({ offset: 7 });
    expect(after.endOffsetForEpoch(3)).toEqual({ leaderEpoch: 3, endOffset: 4 });
    expect(after.appendAsLeader(batchOf(['v9'], nth(9)), 13)).toMatchObject({
      duplicate: true,
      baseOffset: 9,
    });
  });
});
