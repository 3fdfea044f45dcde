import { join } from 'node:path';
import { batchBaseOffset, ErrorCode } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { A, allBatches, commit, contents, numbered, segmentFile, start } from './test-support/fixture.ts';

const VALUES = numbered(20);

/** Twenty batches, nearly all indexed, and one file changed after a clean stop. */
async function reopenedAfter(path: string, damage: (bytes: Buffer) => Buffer | void, config = {}) {
  const options = { config: { indexIntervalBytes: 1, ...config } };
  const { disk, log, manager } = await start(options);
  await commit(log, VALUES);
  await manager.close();
  const bytes = disk.readFile(path);
  disk.writeFile(path, damage(bytes) ?? bytes);
  return start({ ...options, disk: disk.afterKill() });
}

/** The entry for offset 5. */
const misdirected = (position: (index: Buffer) => number) =>
  reopenedAfter(segmentFile(0, '.index'), (index) => void index.writeInt32BE(position(index), 4 * 8 + 4));
const POSITIONS = [
  ['a later batch', (index: Buffer) => index.readInt32BE(9 * 8 + 4)],
  ['before the file', () => -7],
  ['beyond the file', () => 1_000_000],
] as const;

test.each(POSITIONS)('an index that points at %s makes no read skip records', async (_where, position) => {
  const { log } = await misdirected(position);
  expect((await log.read(5, 20, 1, true)).map((batch) => batchBaseOffset(batch))).toEqual([5]);
});

test.each(POSITIONS)('an index that points at %s misleads no truncation', async (_where, position) => {
  const { log } = await misdirected(position);
  log.truncateTo(6);
  await commit(log, ['next']);
  expect(await contents(log)).toEqual([...numbered(6), 'next']);
});

test('a wrong digit in the checkpoint deletes nothing', async () => {
  const { log } = await reopenedAfter(join(A, 'partitions-checkpoint'), (bytes) => {
    expect(bytes.toString()).toContain(' 0 20 ');
    return Buffer.from(bytes.toString().replace(' 0 20 ', ' 9 20 '));
  });
  expect(await contents(log)).toEqual(VALUES);
});

test('a batch whose offset has fallen sends no reader backwards', async () => {
  const { log } = await reopenedAfter(segmentFile(0), (bytes) => void bytes.writeInt32BE(-1, 0));
  await expect(allBatches(log, 1)).rejects.toMatchObject({ code: ErrorCode.CORRUPT_MESSAGE });
});

test('a segment that is shorter than a header does not stop the broker', async () => {
  const config = { segmentBytes: 500, cleanupPolicy: ['delete'] };
  const fixture = await reopenedAfter(segmentFile(0), (bytes) => bytes.subarray(0, 20), config);
  fixture.log.configure({ ...fixture.config, cleanupPolicy: ['compact'] });
  await fixture.settle(2000);
  expect(fixture.log.logEndOffset).toBe(20);
});

test('a batch whose offset has soared is not compacted', async () => {
  const fixture = await reopenedAfter(segmentFile(0), (bytes) => void bytes.writeInt32BE(1, 0), {
    segmentBytes: 500,
  });
  const before = fixture.disk.readFile(segmentFile(0));
  fixture.log.configure({ ...fixture.config, cleanupPolicy: ['compact'] });
  await fixture.settle(2000);
  expect(fixture.disk.readFile(segmentFile(0))).toEqual(before);
});
