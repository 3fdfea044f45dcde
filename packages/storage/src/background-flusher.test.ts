import { expect, it } from 'vitest';
import { commit, ORDERS, start } from './test-support/fixture.ts';

it.each([
  ['roll', (log) => commit(log, ['c'])],
  ['are truncated', (log) => log.truncateTo(1)],
])('keeps few files open when many logs %s at once', async (_what, act) => {
  const { disk, manager, config, settle } = await start({
    config: { segmentBytes: 150 },
    settings: { maxOpenFiles: 8 },
  });
  const logs = Array.from({ length: 50 }, (_, n) =>
    manager.createLog({ ...ORDERS, partition: n + 1 }, config),
  );
  for (const log of logs) {
    await commit(log, ['a', 'b']);
    log.highWatermark = 1;
  }
  let mostOpenFiles = 0;
  disk.beforeStep = () => void (mostOpenFiles = Math.max(mostOpenFiles, disk.openFiles.size));
  await Promise.all(logs.map(act));
  await settle();
  expect(logs.filter((log) => !log.durability.isFlushed)).toEqual([]);
  expect(mostOpenFiles).toBeLessThan(30);
});
