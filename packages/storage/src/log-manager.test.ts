import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { DiskError, nodeDisk } from '@odradek/platform';
import { ErrorCode } from '@odradek/protocol';
import { DEFAULT_LOG_CONFIG } from './index.ts';
import {
  A,
  B,
  batchOf,
  commit,
  contents,
  namesIn,
  numbered,
  openManager,
  ORDERS,
  ORDERS_FOLDER,
  start,
} from './test-support/fixture.ts';
import { MemoryDisk } from './test-support/memory-disk.ts';

const error = (code: number) => expect.objectContaining({ code });
const foldersIn = (disk, path = A) =>
  disk.list(path).flatMap(({ name, isDirectory }) => (isDirectory ? name : []));
const breakDirectory = (disk: MemoryDisk, directory: string) => {
  disk.beforeStep = (_step, path) => {
    if (path.startsWith(directory)) throw new DiskError('ENOSPC', 'no space left');
  };
};

describe('opening', () => {
  it("refuses a locked directory, another broker's and another cluster's", async () => {
    const { disk, manager } = await start();
    expect(() => openManager(disk)).toThrow(/is locked/);
    await manager.close();
    expect(() => openManager(disk, { brokerId: 2 })).toThrow(/belongs to broker 1/);
    const other = openManager(disk);
    await expect(other.recover('other')).rejects.toThrow(/cluster cluster, not of cluster other/);
    await other.close();
    expect(openManager(disk).stoppedCleanly).toBe(true);
  });

  it.each([
    ['meta.properties', 'version=0\nodradek.format.version=4\n', /format version 4/],
    ['meta.properties', 'version=0\nbroker.id=1\ncluster.id=x\n', /not written by Odradek/],
    ['meta.properties', 'nonsense', /damaged/],
    ['orders-0/00000000000000000000.log', 'x', /Odradek did not write/],
  ])('refuses %s with %j', (name, text, message) => {
    const disk = new MemoryDisk();
    disk.makeDirectory(ORDERS_FOLDER);
    disk.writeFile(join(A, name), text);
    expect(() => openManager(disk)).toThrow(message);
  });

  it('tells a clean stop from a crash', async () => {
    const first = await start();
    await commit(first.log, ['a']);
    const second = await first.restart('close');
    expect([second.manager.stoppedCleanly, second.log.highWatermark]).toEqual([true, 1]);
    expect((await second.restart('kill')).manager.stoppedCleanly).toBe(false);
    await second.manager.close({ clean: false });
    expect(openManager(second.disk).stoppedCleanly).toBe(false);
  });

  it('keeps empty logs without a file, but does not take a lost log for an empty one', async () => {
    const { log, disk, manager, config } = await start();
    for (let partition = 1; partition < 1000; partition++)
      manager.createLog({ ...ORDERS, partition }, config);
    await commit(log, ['a']);
    await manager.close();
    expect([foldersIn(disk), disk.openFiles.size]).toEqual([['orders-0'], 0]);
    await disk.removeTree(ORDERS_FOLDER);
    const after = openManager(disk);
    await after.recover('cluster');
    expect([after.allLogs().length, after.getLog(ORDERS.topicId, 0), after.stoppedCleanly]).toEqual([
      999,
      undefined,
      false,
    ]);
  });

  it('closes the files of old segments at the next retention check, and opens them again to read', async () => {
    const settings = { retentionCheckIntervalMs: 1000 };
    const { disk, log, settle } = await start({ settings, config: { segmentBytes: 200 } });
    await commit(log, numbered(40));
    await settle();
    expect(disk.openFiles.size).toBeGreaterThan(20);
    for (let round = 0; round < 2; round++) {
      await settle(1000);
      expect(disk.openFiles.size).toBeLessThanOrEqual(3);
      expect(await contents(log)).toEqual(numbered(40));
    }
  });

  it('works on the real file system', async () => {
    const directory = mkdtempSync(join(tmpdir(), 'odradek-storage-'));
    onTestFinished(() => rmSync(directory, { recursive: true }));
    const first = openManager(nodeDisk, { directories: [directory] });
    await first.recover('cluster');
    await commit(
      first.createLog({ ...ORDERS, topic: 'x'.repeat(249) }, { ...DEFAULT_LOG_CONFIG, segmentBytes: 5000 }),
      numbered(200),
    );
    await first.close();
    const second = openManager(nodeDisk, { directories: [directory] });
    await second.recover('cluster');
    expect(await contents(second.allLogs()[0])).toEqual(numbered(200));
    await second.close();
  });
});

describe('names', () => {
  it('keeps apart topics that a file system would confuse or refuse', async () => {
    const { manager, config, restart } = await start();
    const topics = [
      'Orders',
      'orders',
      'ORDERS',
      'x'.repeat(249),
      'x'.repeat(248) + 'y',
      'con.a',
      '..a',
      'a.1-delete',
    ];
    for (const [n, topic] of topics.entries())
      await commit(manager.createLog({ topic, topicId: `t${n}`, partition: 100_000 }, config), [topic]);
    const after = (await restart('kill')).manager;
    for (const [n, topic] of topics.entries()) {
      const log = after.getLog(`t${n}`, 100_000);
      expect([log.topic, await contents(log)]).toEqual([topic, [topic]]);
    }
  });

  it.each(['../x', 'a/b', 'a\\b', '', 'a b', 'x'.repeat(250)])('refuses the topic %j', async (topic) => {
    const { manager, config } = await start();
    expect(() => manager.createLog({ topic, topicId: 't', partition: 0 }, config)).toThrow(
      error(ErrorCode.INVALID_TOPIC_EXCEPTION),
    );
  });
});

describe('removal', () => {
  it.each(['id-1', 'id-2'])('shows no old data when a name comes back with the id %s', async (topicId) => {
    const { log, manager, config, restart } = await start();
    await commit(log, ['old']);
    manager.deleteLog(log);
    const recreated = manager.createLog({ ...ORDERS, topicId }, config);
    recreated.appendAsLeader(batchOf(['new']), 0);
    recreated.writeNow();
    expect(await contents((await restart('kill')).manager.getLog(topicId, 0))).toEqual(['new']);
  });

  it.each([
    ['deleteLog', /-delete$/, 3000],
    ['setAside', /-stray$/, 7000],
  ])('%s removes the folder after its delay, across a restart too', async (method, name, delayMs) => {
    const delay = { fileDeleteDelayMs: 3000 };
    const first = await start({ config: delay, settings: { ...delay, setAsideDelayMs: 7000 } });
    await commit(first.log, ['a']);
    first.manager[method](first.log);
    await first.settle();
    for (const { disk, settle } of [await first.restart('kill'), first]) {
      await settle(delayMs - 1);
      expect(foldersIn(disk)).toEqual([expect.stringMatching(name)]);
      await settle(1);
      expect(foldersIn(disk)).toEqual([]);
    }
  });
});

describe('several directories', () => {
  const settings = { directories: [A, B] };

  it('spreads logs, unless one is wanted somewhere', async () => {
    const { manager, config } = await start({ settings });
    manager.setPreferredDirectory('orders', 2, B);
    expect(
      [1, 2, 3].map((partition) => manager.createLog({ ...ORDERS, partition }, config).directory),
    ).toEqual([B, B, A]);
    expect(() => manager.setPreferredDirectory('orders', 2, '/c')).toThrow(
      error(ErrorCode.LOG_DIR_NOT_FOUND),
    );
  });

  it('takes only the logs of a full directory offline', async () => {
    const { log, manager, disk, config } = await start({ settings });
    const other = manager.createLog({ ...ORDERS, partition: 1 }, config);
    const failures = [];
    manager.onDirectoryFailure((directory, logs) =>
      failures.push([directory, logs.map((lost) => lost.partition)]),
    );
    breakDirectory(disk, A);
    await expect(commit(log, ['a'])).rejects.toEqual(error(ErrorCode.KAFKA_STORAGE_ERROR));
    await commit(other, ['b']);
    expect(failures).toEqual([[A, [0]]]);
    expect([manager.isOffline(ORDERS.topicId, 0), manager.isOffline(ORDERS.topicId, 1)]).toEqual([
      true,
      false,
    ]);
    expect(manager.describeDirectories().map(({ online }) => online)).toEqual([false, true]);
    await manager.close();
    expect(
      [namesIn(disk, A), namesIn(disk, B)].map((names) => names.includes('.kafka_cleanshutdown')),
    ).toEqual([false, true]);
  });

  it('starts without a directory that fails, but not without any', async () => {
    const { manager, disk } = await start({ settings });
    await manager.close();
    breakDirectory(disk, A);
    const partial = openManager(disk, settings);
    await partial.recover('cluster');
    expect([partial.hasOfflineDirectory, partial.directoryIds.length, partial.allLogs()]).toEqual([
      true,
      1,
      [],
    ]);
    await partial.close();
    await expect(openManager(disk).recover('cluster')).rejects.toThrow(/No log directory can be used/);
  });

  it('resumes a move after a restart, and discards one that is aborted', async () => {
    const first = await start({ settings });
    first.manager.createFutureLog(first.log, B).appendAsFollower(batchOf(['a']));
    const { manager, log, disk, settle } = await first.restart('close');
    expect(await contents(manager.getFutureLog(ORDERS.topicId, 0))).toEqual(['a']);
    manager.abortFutureLog(log);
    await settle(61_000);
    expect(foldersIn(disk, B)).toEqual([]);
  });
});
