import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { A, batchOf, contents, numbered, segmentFile, start } from './test-support/fixture.ts';
import { MemoryDisk } from './test-support/memory-disk.ts';
import { end, readCommitted, replicate, write } from './test-support/transactions.ts';

/** Each fixture is a log directory as a broker of that format left it: paths, and their bytes in base64. */
function diskWith(fixture: string): MemoryDisk {
  const disk = new MemoryDisk();
  const files = JSON.parse(readFileSync(new URL(`test-support/${fixture}.json`, import.meta.url), 'utf8'));
  for (const [path, bytes] of Object.entries<string>(files)) {
    disk.makeDirectory(dirname(join(A, path)));
    disk.writeFile(join(A, path), Buffer.from(bytes, 'base64'));
  }
  return disk;
}

test('a directory of format 1 opens whole, takes transactions, and becomes format 3', async () => {
  const disk = diskWith('format-1');
  const meta = () => disk.readFile(join(A, 'meta.properties')).toString();
  const before = meta();
  const { log, manager, restart } = await start({ disk });
  expect(manager.stoppedCleanly).toBe(true);
  expect(meta()).toBe(before.replace('format.version=1', 'format.version=3'));
  expect(await contents(log)).toEqual(numbered(8).slice(3));
  // Only the snapshot knows of this producer: its batch has been deleted.
  expect(disk.status(segmentFile(0))).toBeUndefined();
  const retry = (producerId: number, baseSequence: number) =>
    log.appendAsLeader(batchOf(['x'], { producerId, producerEpoch: 2, baseSequence }), 0);
  expect(retry(8, 0)).toMatchObject({ duplicate: true, baseOffset: 0 });
  expect(retry(7, 2)).toMatchObject({ duplicate: true, baseOffset: 3 });

  write(log, 1, 'aborted');
  end(log, 1, 'abort');
  await replicate(log);
  expect(await readCommitted((await restart('close')).log)).toEqual(numbered(8).slice(3));
});

test('a snapshot of version 2 gives its producers and transactions', async () => {
  const { log } = await start({ disk: diskWith('format-2') });
  expect([log.logStartOffset, log.highWatermark, log.lastStableOffset]).toEqual([3, 5, 3]);
  expect(log.activeProducers()).toMatchObject([
    { producerId: 1, lastSequence: 0, coordinatorEpoch: 4, currentTxnStartOffset: -1 },
    { producerId: 2, lastSequence: 1, coordinatorEpoch: -1, currentTxnStartOffset: 1 },
    { producerId: 3, lastSequence: 0, coordinatorEpoch: 0, currentTxnStartOffset: -1 },
  ]);
  expect(log.abortedTransactions(3, 6)).toMatchObject([{ producerId: 1, firstOffset: 0, lastOffset: 4 }]);
  expect(write(log, 2, 'again', 0)).toMatchObject({ duplicate: true, baseOffset: 1 });
});
