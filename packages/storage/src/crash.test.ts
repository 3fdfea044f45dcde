import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DiskError, seededRandom } from '@odradek/platform';
import { batchLastOffset, batchLeaderEpoch, KafkaError, readMarker } from '@odradek/protocol';
import { LEADER_EPOCH_FILE, LeaderEpochs } from './log/leader-epochs.ts';
import { ENTRIES_PER_FILE } from './producers/aborted-index.ts';
import {
  A,
  allBatches,
  B,
  batchOf,
  commit,
  contents,
  numbered,
  openManager,
  ORDERS,
  ORDERS_FOLDER,
  start,
  type Fixture,
  type FixtureOptions,
} from './test-support/fixture.ts';
import { end, readCommitted, replicate, write } from './test-support/transactions.ts';

interface Scenario<T> extends FixtureOptions {
  /** Runs with a crash at every step. It keeps `promised` up to date with what a crash must not undo. */
  run(fixture: Fixture, promised: T): Promise<void>;
  promised: T;
  verify(after: Fixture, promised: T, wasPowerLost: boolean): Promise<void>;
}

const POWER_LOSSES_PER_STEP = 3;
const SMALL = { segmentBytes: 300, indexIntervalBytes: 1 };
const startsWith = (texts: string[], prefix: string[]) => prefix.every((text, n) => texts[n] === text);

const appending: Scenario<{ count: number }> = {
  config: { ...SMALL, flushMessages: 3 },
  settings: { maxUnflushedBytes: 200 },
  promised: { count: 0 },
  async run({ log, manager }, promised) {
    for (const [n, text] of numbered(10).entries()) {
      await commit(log, [text], { leaderEpoch: n >> 1 });
      promised.count++;
    }
    await manager.close();
  },
  async verify({ log, manager }, { count }, wasPowerLost) {
    expect(await contents(log)).toEqual(numbered(log.logEndOffset));
    expect(log.logEndOffset).toBeGreaterThanOrEqual(
      wasPowerLost && !manager.stoppedCleanly ? count - 2 : count,
    );
  },
};

/** Each history is what the log holds at some time. Only those since the last acknowledgement may show. */
const truncating = (flushMessages: number): Scenario<{ histories: string[][]; floor: number }> => ({
  config: { ...SMALL, flushMessages },
  promised: { histories: [[]], floor: 0 },
  async run({ log, settle }, promised) {
    let texts: string[] = [];
    for (const [epoch, [offset, count]] of [
      [0, 11],
      [10, 2],
      [5, 4],
      [4, 6],
      [0, 2],
    ].entries()) {
      const added = numbered(count, `e${epoch}-`);
      texts = [...texts.slice(0, offset), ...added];
      promised.histories.push(texts);
      promised.floor = offset;
      log.highWatermark = Math.min(offset, 9);
      log.truncateTo(offset);
      await commit(log, added, { leaderEpoch: epoch });
      Object.assign(promised, {
        floor: texts.length,
        histories: flushMessages === 1 ? [texts] : promised.histories,
      });
      if (epoch % 2 === 1) await settle(5000);
    }
  },
  async verify({ log }, { histories, floor }, wasPowerLost) {
    const texts = await contents(log);
    expect(
      histories.some((history) => startsWith(history, texts)),
      texts.join(),
    ).toBe(true);
    expect(log.logEndOffset).toBe(texts.length);
    if (flushMessages === 1 || !wasPowerLost) expect(texts.length).toBeGreaterThanOrEqual(floor);
  },
});

const trimming: Scenario<{ startOffset: number; endOffset: number }> = {
  config: { ...SMALL, retentionMs: 1500, flushMessages: 1 },
  promised: { startOffset: 0, endOffset: 0 },
  async run({ log, settle }, promised) {
    await commit(log, numbered(11));
    promised.endOffset = 11;
    log.advanceLogStartOffset(9);
    await log.whenStartOffsetStored();
    promised.startOffset = 9;
    await settle(1000);
    await settle(1000);
    log.truncateFullyAndStartAt(20);
    await commit(log, ['v20']);
    Object.assign(promised, { startOffset: 20, endOffset: 21 });
    await settle();
  },
  async verify({ log }, { startOffset, endOffset }) {
    expect(log.logStartOffset).toBeGreaterThanOrEqual(startOffset);
    expect(log.logEndOffset).toBeGreaterThanOrEqual(endOffset);
    expect(await contents(log)).toEqual(numbered(log.logEndOffset).slice(log.logStartOffset));
  },
};

const compacting: Scenario<{ isWritten: boolean }> = {
  config: { ...SMALL, cleanupPolicy: ['compact'], deleteRetentionMs: 1, flushMessages: 1 },
  promised: { isWritten: false },
  async run({ log, settle }, promised) {
    await commit(log, [
      'a=1',
      'b=1',
      'c=1',
      'a=2',
      'b=2',
      'd=1',
      'a=3',
      'd=2',
      'c=',
      'a=4',
      'e=1',
      'b=3',
      'f=1',
    ]);
    promised.isWritten = true;
    await settle(1000);
    await settle(1000);
    expect(await contents(log)).toEqual(['d=2', 'a=4', 'e=1', 'b=3', 'f=1']);
  },
  async verify({ log }, { isWritten }) {
    if (!isWritten) return;
    const table = Object.fromEntries((await contents(log)).map((text) => text.split('=')));
    expect({ c: '', ...table }).toEqual({ a: '4', b: '3', c: '', d: '2', e: '1', f: '1' });
    expect(log.logEndOffset).toBe(13);
  },
};

/** Aborted values say so. An abort is truncated and becomes a commit, and then all is compacted. */
const transacting: Scenario<{ isWritten: boolean }> = {
  config: { ...SMALL, cleanupPolicy: ['compact'], deleteRetentionMs: 1, flushMessages: 1 },
  promised: { isWritten: false },
  async run({ log, settle }, promised) {
    write(log, 1, 'a=aborted');
    write(log, 2, 'b=1');
    end(log, 1, 'abort');
    write(log, 1, 'a=1');
    await replicate(log);
    end(log, 2, 'abort');
    await settle();
    log.truncateTo(4);
    end(log, 2, 'commit');
    end(log, 1, 'commit');
    write(log, 2, 'b=aborted');
    end(log, 2, 'abort');
    await commit(log, ['c=1']);
    promised.isWritten = true;
    await settle(1000);
    await settle(1000);
    const markers = (await allBatches(log)).flatMap((batch) => readMarker(batch)?.isCommit ?? []);
    expect(markers).toEqual([true, true, false]);
  },
  async verify({ log }, { isWritten }) {
    await replicate(log);
    const read = await readCommitted(log);
    expect(read.filter((text) => text.endsWith('aborted'))).toEqual([]);
    if (isWritten) expect(read).toEqual(['b=1', 'a=1', 'c=1']);
  },
};

/** Enough aborted transactions to fill a file of the index, twice over at the same offsets. */
const aborting: Scenario<object> = {
  promised: {},
  settings: { maxUnflushedBytes: 200 },
  async run({ log, settle }) {
    for (const producerId of [1, 2]) {
      log.truncateTo(1);
      if (log.logEndOffset === 0) await commit(log, ['kept']);
      for (let count = 0; count < ENTRIES_PER_FILE; count++) {
        write(log, producerId, 'aborted');
        end(log, producerId, 'abort');
      }
      await replicate(log);
      await settle(5000);
    }
  },
  async verify({ log }) {
    await replicate(log);
    expect(await readCommitted(log)).toEqual(log.logEndOffset > 0 ? ['kept'] : []);
    expect(log.lastStableOffset).toBeGreaterThanOrEqual(log.logEndOffset - 1);
  },
};

const moving: Scenario<{ count: number }> = {
  config: { ...SMALL, flushMessages: 1 },
  settings: { directories: [A, B] },
  promised: { count: 0 },
  async run({ log, manager, settle }, promised) {
    await commit(log, numbered(5));
    promised.count = 5;
    manager.createFutureLog(log, B).appendAsFollower(await allBatches(log));
    const moved = manager.replaceWithFutureLog(log);
    await commit(moved, ['v5']);
    promised.count = 6;
    await settle(60_000);
    expect(moved.directory).toBe(B);
  },
  async verify({ log, manager }, { count }) {
    expect(await contents(log)).toEqual(numbered(Math.max(log.logEndOffset, count)));
    expect(manager.allLogs()).toHaveLength(1);
  },
};

const creating: Scenario<{ hasDiskFailed: boolean }> = {
  settings: { directories: [A, B] },
  promised: { hasDiskFailed: false },
  async run({ manager, config }, promised) {
    manager.onDirectoryFailure(() => (promised.hasDiskFailed = true));
    for (let partition = 1; partition <= 4; partition++) {
      manager.createLog({ ...ORDERS, partition }, config);
      manager.recordMetadataVersion(partition);
      await new Promise(setImmediate);
    }
    await manager.close();
    expect(manager.highestMetadataVersion).toBe(4);
  },
  async verify({ manager }, promised) {
    // An empty log that only a failed directory knew of counts as lost.
    if (promised.hasDiskFailed) return;
    for (let partition = 1; partition <= (manager.highestMetadataVersion ?? 0); partition++) {
      expect(manager.getLog(ORDERS.topicId, partition)).toBeDefined();
    }
  },
};

/** The logs share syncs of the file system. One has files to replace, one is new, and one has been cut. */
const stopping = (canSyncFileSystem: boolean): Scenario<{ isFlushed: boolean; isStopping: boolean }> => ({
  config: SMALL,
  settings: { minLogsToSyncFileSystem: 1 },
  promised: { isFlushed: false, isStopping: false },
  async run({ disk, log, manager, config, settle }, promised) {
    if (!canSyncFileSystem) disk.syncFileSystem = () => Promise.reject(new DiskError('ENOTSUP', 'no'));
    await commit(log, numbered(5));
    await settle(5000);
    promised.isFlushed = !manager.hasOfflineDirectory;
    await commit(log, ['v5'], { leaderEpoch: 1 });
    const [fresh, cut] = [1, 2].map((partition) => manager.createLog({ ...ORDERS, partition }, config));
    await commit(cut, ['v0']);
    cut.appendAsLeader(batchOf(['dropped']), 0);
    cut.truncateTo(1);
    // This leaves a flush queued, and a write pending.
    for (const text of numbered(6).slice(1)) cut.appendAsLeader(batchOf([text]), 1);
    for (const text of numbered(2)) fresh.appendAsLeader(batchOf([text]), 0);
    promised.isStopping = true;
    await manager.close();
  },
  async verify({ disk, manager }, { isFlushed, isStopping }) {
    const epochs = disk.readFile(join(ORDERS_FOLDER, LEADER_EPOCH_FILE));
    if (isFlushed) expect(LeaderEpochs.parse(String(epochs))).toBeDefined();
    for (const log of manager.allLogs()) expect(log.damagedRanges).toEqual([]);
    if (!isStopping || !manager.stoppedCleanly) return;
    for (const [partition, count] of [6, 2, 6].entries())
      expect(await contents(manager.getLog(ORDERS.topicId, partition))).toEqual(numbered(count));
  },
});

describe.each(
  Object.entries({
    appending,
    'truncating, synced': truncating(1),
    truncating: truncating(1e9),
    trimming,
    compacting,
    transacting,
    aborting,
    moving,
    creating,
    stopping: stopping(true),
    'stopping, file by file': stopping(false),
  }),
)('%s', (_name, scenario: Scenario<object>) => {
  it('survives kill -9 and loss of power at every disk step', async () => {
    const fixture = await start(scenario);
    const promised = structuredClone(scenario.promised);
    const random = seededRandom(1);
    const crashes = [];
    const crash = (step: string, path: string) => {
      const disks = [fixture.disk.afterKill()];
      while (disks.length <= POWER_LOSSES_PER_STEP) disks.push(fixture.disk.afterPowerLoss(random));
      const moment = { step: `${step} ${path}`, promised: structuredClone(promised) };
      crashes.push(...disks.map((disk, n) => ({ ...moment, disk, wasPowerLost: n > 0 })));
    };
    fixture.disk.beforeStep = crash;
    await scenario.run(fixture, promised);
    crash('end', '');
    expect(crashes.length).toBeGreaterThan(40);
    for (const [n, { step, disk, wasPowerLost, promised }] of crashes.entries()) {
      try {
        const after = await start({ ...scenario, disk });
        await scenario.verify(after, promised, wasPowerLost);
        for (const batch of await allBatches(after.log)) {
          expect(after.log.epochForOffset(batchLastOffset(batch))).toBe(batchLeaderEpoch(batch));
        }
        const expected = [...(await contents(after.log)), 'z=1'];
        await commit(after.log, ['z=1'], { leaderEpoch: 99 });
        expect(await contents((await after.restart('kill')).log)).toEqual(expected);
      } catch (error) {
        throw new Error(`Crash ${n}, before ${step}, power lost: ${wasPowerLost}`, { cause: error });
      }
    }
  });

  it('meets a disk error at every step by taking the directory offline, and loses nothing', async () => {
    for (let failingStep = 0, hasFailed = true; hasFailed; failingStep++) {
      const fixture = await start(scenario);
      const promised = structuredClone(scenario.promised);
      let steps = 0;
      hasFailed = false;
      fixture.disk.beforeStep = (step) => {
        // Its failure takes nothing offline: see power-loss.test.ts.
        if (step === 'syncFileSystem') return;
        if (steps++ !== failingStep) return;
        hasFailed = true;
        throw new DiskError('EIO', 'input/output error');
      };
      await scenario.run(fixture, promised).catch((error) => {
        if (!(hasFailed && error instanceof KafkaError)) throw error;
      });
      await fixture.manager.close();
      expect(fixture.manager.hasOfflineDirectory).toBe(hasFailed);
      await openManager(fixture.disk, scenario.settings).close();
      await scenario.verify(await start({ ...scenario, disk: fixture.disk.afterKill() }), promised, false);
    }
  });
});
