import { dirname, join } from 'node:path';
import { DiskError, seededRandom } from '@odradek/platform';
import { describe, expect, test } from 'vitest';
import {
  A,
  batchOf,
  commit,
  contents,
  numbered,
  openManager,
  ORDERS,
  segmentFile,
  start,
} from './test-support/fixture.ts';
import { MemoryDisk } from './test-support/memory-disk.ts';

test('the name of a new log directory is synced, and the names above it', async () => {
  const disk = new MemoryDisk();
  const synced: string[] = [];
  disk.beforeStep = (step, path) => void (step === 'syncDirectory' && synced.push(path));
  await openManager(disk, { directories: [join(A, 'data', 'logs')] }).recover('cluster');
  expect(synced).toEqual(expect.arrayContaining([dirname(A), A, join(A, 'data')]));
});

test('after a truncation, no second segment is made until the cut is synced', async () => {
  const { disk, log } = await start({ config: { segmentBytes: 300 } });
  await commit(log, ['kept']);
  log.appendAsLeader(batchOf(['dropped']), 0);
  log.truncateTo(1);
  for (const text of numbered(6)) log.appendAsLeader(batchOf([text]), 1);
  log.writeNow();
  expect(disk.status(segmentFile(5))).toBeUndefined();
  await log.whenWritten();
  expect(disk.status(segmentFile(5))).toBeDefined();
  expect(await contents(log)).toEqual(['kept', ...numbered(6)]);
});

describe('a stop', () => {
  const fileOf = (partition: number, name: string) => join(A, `orders-${partition}`, name);
  const FIRST = '0'.repeat(20);

  /** `synced` gets the path of each file and folder that the stop syncs, or * for the whole file system. */
  async function written(count: number) {
    const fixture = await start();
    const { disk, manager, config } = fixture;
    const partitions = Array.from({ length: count }, (_, index) => index + 1);
    for (const partition of partitions)
      await commit(manager.createLog({ ...ORDERS, partition }, config), [`v${partition}`]);
    const synced: string[] = [];
    disk.beforeStep = (step, path) => {
      if (step.startsWith('sync')) synced.push(step === 'syncFileSystem' ? '*' : path);
    };
    const expectNothingToLose = async () => {
      const after = disk.afterPowerLoss(seededRandom(1));
      for (const partition of partitions) {
        for (const name of [
          'partition.metadata',
          'leader-epoch-checkpoint',
          '00000000000000000001.snapshot',
        ]) {
          const path = fileOf(partition, name);
          expect(after.readFile(path)?.equals(disk.readFile(path)), path).toBe(true);
        }
      }
      const [open, opened] = [after.open.bind(after), [] as string[]];
      after.open = (path) => (opened.push(path), open(path));
      const restarted = (await start({ disk: after })).manager;
      expect(restarted.stoppedCleanly).toBe(true);
      expect(opened.filter((path) => path.endsWith('.log'))).toEqual([]);
      for (const partition of partitions)
        expect(await contents(restarted.getLog(ORDERS.topicId, partition))).toEqual([`v${partition}`]);
    };
    return { ...fixture, partitions, synced, expectNothingToLose };
  }

  test('with few logs syncs each new file and folder once, and shares the syncs of their directory', async () => {
    const { manager, partitions, synced, expectNothingToLose } = await written(100);
    await manager.close();
    const inFolders = synced.filter((path) => path.startsWith(join(A, 'orders-')));
    expect(inFolders).toHaveLength(new Set(inFolders).size);
    expect(synced.filter((path) => path === A).length).toBeLessThan(partitions.length / 4);
    expect(synced).not.toContain('*');
    await expectNothingToLose();
  });

  test('with many syncs the file system three times, and of their files only the segments', async () => {
    const { manager, partitions, synced, expectNothingToLose } = await written(150);
    await manager.close();
    expect(synced.filter((path) => path === '*')).toHaveLength(3);
    expect(synced.filter((path) => path.startsWith(join(A, 'orders-')))).toEqual(
      partitions.map((partition) => fileOf(partition, `${FIRST}.log`)),
    );
    await expectNothingToLose();
  });

  test.each([1, 2, 3])('goes on file by file if sync %d of the file system fails', async (failing) => {
    const { disk, manager, expectNothingToLose } = await written(130);
    let count = 0;
    disk.beforeStep = (step) => {
      if (step === 'syncFileSystem' && ++count === failing) throw new DiskError('EIO', 'input/output error');
    };
    await manager.close();
    expect(count).toBe(failing);
    await expectNothingToLose();
  });

  test('is not clean if a segment reports a failed write that the file system did not', async () => {
    const { disk, manager, restart } = await written(130);
    disk.beforeStep = (step, path) => {
      if (step === 'sync' && path === fileOf(130, `${FIRST}.log`))
        throw new DiskError('EIO', 'input/output error');
    };
    await manager.close();
    expect((await restart('kill')).manager.stoppedCleanly).toBe(false);
  });

  test("with many logs leaves Kafka's indexes of a tiny segment to its next flush", async () => {
    const { disk, manager, log, restart } = await written(130);
    await commit(log, numbered(100));
    await manager.close();
    expect(disk.status(segmentFile(0, '.index')).sizeBytes).toBeGreaterThan(0);
    expect(disk.status(fileOf(1, `${FIRST}.timeindex`))).toBeUndefined();

    const next = await restart('kill');
    await commit(next.manager.getLog(ORDERS.topicId, 1), ['more']);
    await next.manager.close();
    expect(next.disk.status(fileOf(1, `${FIRST}.timeindex`)).sizeBytes).toBeGreaterThan(0);
  });
});
