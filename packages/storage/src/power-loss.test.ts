import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import {
  A,
  batchOf,
  commit,
  contents,
  numbered,
  openManager,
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
