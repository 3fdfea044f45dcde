import { dirname, join } from 'node:path';
import { seededRandom } from '@odradek/platform';
import { expect, test } from 'vitest';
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

test('a stop syncs each new file and folder once, shares the syncs of their directory, and leaves nothing to lose', async () => {
  const { disk, manager, config } = await start();
  const partitions = Array.from({ length: 150 }, (_, index) => index + 1);
  for (const partition of partitions)
    await commit(manager.createLog({ ...ORDERS, partition }, config), [`v${partition}`]);
  const synced: string[] = [];
  disk.beforeStep = (step, path) => void (step.startsWith('sync') && synced.push(path));
  await manager.close();

  const inFolders = synced.filter((path) => path.startsWith(join(A, 'orders-')));
  expect(inFolders).toHaveLength(new Set(inFolders).size);
  expect(synced.filter((path) => path === A).length).toBeLessThan(partitions.length / 4);

  const after = disk.afterPowerLoss(seededRandom(1));
  for (const partition of partitions) {
    for (const name of ['partition.metadata', 'leader-epoch-checkpoint', '00000000000000000001.snapshot']) {
      const path = join(A, `orders-${partition}`, name);
      expect(after.readFile(path)?.equals(disk.readFile(path)), path).toBe(true);
    }
  }
  const restarted = (await start({ disk: after })).manager;
  expect(restarted.stoppedCleanly).toBe(true);
  for (const partition of partitions)
    expect(await contents(restarted.getLog(ORDERS.topicId, partition))).toEqual([`v${partition}`]);
});
