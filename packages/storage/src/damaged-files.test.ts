import { join } from 'node:path';
import { batchBaseOffset, batchLastOffset, ErrorCode, readRecords } from '@odradek/protocol';
import { describe, expect, test } from 'vitest';
import type { Log } from './log.ts';
import {
  A,
  allBatches,
  batchesIn,
  batchOf,
  commit,
  contents,
  type Fixture,
  namesIn,
  NOW_MS,
  numbered,
  ORDERS_FOLDER,
  segmentFile,
  start,
} from './test-support/fixture.ts';
import type { MemoryDisk } from './test-support/memory-disk.ts';
import { end, readCommitted, replicate, write } from './test-support/transactions.ts';

/** Batches of one size, five to a segment and one to a block. The epoch changes at offset 12. */
const VALUES = numbered(20, 'value-').map((value) => value.padEnd(8, '.'));
const BATCH_BYTES = batchOf([VALUES[0]]).length;
const CONFIG = { segmentBytes: 5 * BATCH_BYTES, indexIntervalBytes: 1, retentionMs: -1 };
const CHECKPOINT = join(A, 'partitions-checkpoint');

type Harm = (disk: MemoryDisk) => void;

const edit =
  (path: string, change: (bytes: Buffer) => Buffer | void): Harm =>
  (disk) => {
    const bytes = disk.readFile(path);
    disk.writeFile(path, change(bytes) ?? bytes);
  };
const flip = (offset: number, byte: number, bit = 1) =>
  edit(segmentFile(offset - (offset % 5)), (bytes) => void (bytes[(offset % 5) * BATCH_BYTES + byte] ^= bit));
const remove =
  (...paths: string[]): Harm =>
  (disk) =>
    paths.forEach((path) => disk.removeFile(path));
const both =
  (...harms: Harm[]): Harm =>
  (disk) =>
    harms.forEach((harm) => harm(disk));

async function written(config = {}) {
  const fixture = await start({ config: { ...CONFIG, ...config } });
  await commit(fixture.log, VALUES.slice(0, 12));
  await commit(fixture.log, VALUES.slice(12), { leaderEpoch: 1 });
  return fixture;
}

async function reopenedAfter(harm: Harm, config = {}) {
  const fixture = await written(config);
  await fixture.manager.close();
  harm(fixture.disk);
  return fixture.restart('kill');
}

/** Reads each offset by itself, demands the right value of those that answer, and returns the rest. */
async function unreadableOffsets(log: Log) {
  const failed: number[] = [];
  for (const [offset, value] of VALUES.entries()) {
    try {
      const [batch] = batchesIn(await log.read(offset, log.logEndOffset, 1, true));
      expect(readRecords(batch).map((record) => [record.offset, String(record.value)])).toEqual([
        [offset, value],
      ]);
    } catch (error) {
      if (error.code !== ErrorCode.CORRUPT_MESSAGE) throw error;
      failed.push(offset);
    }
  }
  return failed;
}

const rangesOf = ({ log }: Fixture) => log.damagedRanges.map((range) => [range.startOffset, range.endOffset]);
const between = ([from, to]: readonly number[]) => Array.from({ length: to - from }, (_, n) => from + n);

const MISSING = [
  ['the first segments are deleted', remove(segmentFile(0), segmentFile(5)), [0, 10]],
  ['a middle segment is deleted', remove(segmentFile(5)), [5, 10]],
  ['a middle segment is emptied', edit(segmentFile(5), () => Buffer.alloc(0)), [5, 10]],
  ['the last segment is deleted', remove(segmentFile(15)), [15, 20]],
  ['every segment is deleted', remove(...[0, 5, 10, 15].map((offset) => segmentFile(offset))), [0, 20]],
  [
    'a segment is cut inside a batch',
    edit(segmentFile(5), (bytes) => bytes.subarray(0, 2.5 * BATCH_BYTES)),
    [7, 10],
  ],
  ['the last segment is cut', edit(segmentFile(15), (bytes) => bytes.subarray(0, 20)), [15, 20]],
] as const;

const GARBLED = [
  ['a base offset rises', flip(7, 6), [7, 8]],
  ['a base offset falls', flip(7, 7, 2), [7, 8]],
  ['a length changes', flip(7, 11, 4), [7, 8]],
  ['a leader epoch changes', flip(7, 15), [7, 8]],
  ['a value changes', flip(7, BATCH_BYTES - 3), [7, 8]],
  [
    'a stretch is zeroed',
    edit(segmentFile(5), (bytes) => void bytes.fill(0, BATCH_BYTES, 3 * BATCH_BYTES)),
    [6, 8],
  ],
] as const;

describe.each([...MISSING, ...GARBLED])('when %s', (name, harm, range) => {
  test('only that range fails, across restarts, and the log keeps its extent', async () => {
    const fixture = await reopenedAfter(harm);
    if (MISSING.some(([each]) => each === name)) expect(rangesOf(fixture)).toEqual([range]);
    expect(await unreadableOffsets(fixture.log)).toEqual(between(range));
    await commit(fixture.log, ['next'], { leaderEpoch: 2 });
    const again = await fixture.restart('close');
    expect(rangesOf(again)).toEqual([range]);
    expect([again.log.logStartOffset, again.log.logEndOffset]).toEqual([0, 21]);
    expect(await unreadableOffsets(again.log)).toEqual(between(range));
  });

  test('under a running broker, the scrub finds it', async () => {
    const fixture = await written();
    const heard: Log[] = [];
    fixture.manager.onDamageChange((log) => heard.push(log));
    await fixture.settle();
    harm(fixture.disk);
    for (let step = 0; step < 12; step++) await fixture.settle(step === 0 ? 10_000 : 100);
    expect(rangesOf(fixture)).toEqual([range]);
    expect(heard).toContain(fixture.log);
  });

  test('the scrub finds it as soon after a pause of the process in the pass before', async () => {
    const fixture = await written();
    await fixture.clock.advance(10_000);
    const unpaused = fixture.clock.monotonicMs.bind(fixture.clock);
    fixture.clock.monotonicMs = () => unpaused() + 3_600_000;
    for (let step = 0; step < 12; step++) await fixture.settle(100);
    harm(fixture.disk);
    for (let step = 0; step < 12; step++) await fixture.settle(step === 0 ? 10_000 : 100);
    expect(rangesOf(fixture)).toEqual([range]);
  });

  test('it is found without the indexes too', async () => {
    const indexes = [0, 5, 10, 15].map((offset) => segmentFile(offset, '.batchindex'));
    const fixture = await reopenedAfter(both(harm, remove(...indexes)));
    const failed = await unreadableOffsets(fixture.log);
    expect(failed).toEqual(expect.arrayContaining(between(range)));
    expect(failed.filter((offset) => offset < range[0] || offset >= Math.max(range[1], 10))).toEqual([]);
  });

  test('it is found without the checkpoint too', async () => {
    const fixture = await reopenedAfter(both(harm, remove(CHECKPOINT)));
    // Only the checkpoint knows where the log ends.
    if (name.includes('deleted') && range[1] === 20) expect(fixture.manager.stoppedCleanly).toBe(false);
    else expect(await unreadableOffsets(fixture.log)).toEqual(between(range));
  });
});

test('a read stops short of damage, and a search by time does not pass over it', async () => {
  const { log } = await reopenedAfter(both(flip(2, 6), remove(segmentFile(10))));
  expect(batchesIn(await log.read(0, 20, 1 << 20, true)).map((batch) => batchBaseOffset(batch))).toEqual([
    0, 1,
  ]);
  await expect(log.offsetForTimestamp(NOW_MS + 1)).rejects.toMatchObject({ code: ErrorCode.CORRUPT_MESSAGE });
});

test('a changed value costs its own batch alone, however many share its block', async () => {
  const fixture = await reopenedAfter(flip(7, BATCH_BYTES - 3), { indexIntervalBytes: 4096 });
  expect(await unreadableOffsets(fixture.log)).toEqual([7]);
});

test('an offset that moves within a gap left by compaction is found', async () => {
  const fixture = await start();
  fixture.log.appendAsFollower(
    [0, 8, 16].map((baseOffset) => batchOf([VALUES[0]], { baseOffset, leaderEpoch: 0 })),
  );
  await fixture.manager.close();
  edit(segmentFile(0), (bytes) => void (bytes[BATCH_BYTES + 7] ^= 2))(fixture.disk);
  const { log } = await fixture.restart('kill');
  await expect(allBatches(log)).rejects.toMatchObject({ code: ErrorCode.CORRUPT_MESSAGE });
  expect(log.damagedRanges).toEqual([{ startOffset: 1, endOffset: 9 }]);
});

test.each([
  ['offset', 6],
  ['epoch', 15],
])("after kill -9, the last batch's changed %s is not believed", async (_field, byte) => {
  const fixture = await written();
  flip(19, byte, 2)(fixture.disk);
  const { log, manager } = await fixture.restart('kill');
  expect([await contents(log), manager.stoppedCleanly]).toEqual([VALUES.slice(0, 19), false]);
});

test.each([
  ['offset', 17, 6],
  ['offset', 19, 6],
  ['epoch', 17, 15],
])(
  'where a crash has taken the index too, a changed %s of batch %i is not believed',
  async (_field, offset, byte) => {
    const fixture = await written();
    both(flip(offset, byte, 2), remove(segmentFile(15, '.batchindex')))(fixture.disk);
    expect(await contents((await fixture.restart('kill')).log)).toEqual(VALUES.slice(0, offset));
  },
);

test("a sole replica's tail is damaged, not torn, two checkpoints after it was written", async () => {
  const fixture = await written();
  fixture.log.isSoleReplica = true;
  await fixture.settle(5000);
  await fixture.settle(5000);
  flip(17, BATCH_BYTES - 3)(fixture.disk);
  expect(await unreadableOffsets((await fixture.restart('kill')).log)).toEqual([17]);
});

test.each(['a clean stop', 'kill -9'])('after %s, no bit of any other file changes the log', async (stop) => {
  const { disk, manager, restart } = await written();
  await manager.close();
  if (stop === 'kill -9') disk.removeFile(join(A, '.kafka_cleanshutdown'));
  const paths = [CHECKPOINT, ...namesIn(disk, ORDERS_FOLDER).map((name) => join(ORDERS_FOLDER, name))];
  for (const path of paths.filter((each) => !each.endsWith('.log'))) {
    const bytes = disk.readFile(path);
    for (let position = 0; position < bytes.length; position += path.endsWith('index') ? 9 : 1) {
      edit(path, (harmed) => void (harmed[position] ^= 1))(disk);
      const { log } = await restart('kill');
      const ends = [0, 1].map((epoch) => log.endOffsetForEpoch(epoch).endOffset);
      const found = [
        await contents(log),
        log.damagedRanges,
        ends,
        (await log.offsetForTimestamp(NOW_MS)).offset,
      ];
      expect(found, `${path} at ${position}`).toEqual([VALUES, [], [12, 20], 0]);
      disk.writeFile(path, bytes);
    }
  }
});

test('an index that is damaged under a running broker is made anew', async () => {
  const fixture = await reopenedAfter(() => undefined);
  edit(segmentFile(5, '.batchindex'), (bytes) => void bytes.fill(0))(fixture.disk);
  expect([await unreadableOffsets(fixture.log), rangesOf(fixture)]).toEqual([[], []]);
});

test.each([
  ['a garbled block', flip(7, 6), 4096, [6, 8]],
  ['a missing segment', remove(segmentFile(5)), 1, [5, 8]],
])('a truncation inside %s frees no offset before it', async (_where, harm, indexIntervalBytes, range) => {
  const fixture = await reopenedAfter(harm, { indexIntervalBytes });
  fixture.log.truncateTo(8);
  await commit(fixture.log, ['next'], { leaderEpoch: 2 });
  const again = await fixture.restart('close');
  expect([rangesOf(again), again.log.logEndOffset]).toEqual([[range], 9]);
  expect(batchLastOffset((await again.log.read(8, 9, 1, true))[0])).toBe(8);
});

test('damage goes with the offsets that it lay in, and when the file is put back', async () => {
  const fixture = await reopenedAfter(both(flip(2, 6), flip(7, 6), flip(17, 6)));
  expect(await unreadableOffsets(fixture.log)).toEqual([2, 7, 17]);
  fixture.log.advanceLogStartOffset(3);
  fixture.log.truncateTo(16);
  expect(rangesOf(fixture)).toEqual([[7, 8]]);
  await fixture.manager.close();
  flip(7, 6)(fixture.disk);
  expect(rangesOf(await fixture.restart('kill'))).toEqual([]);
});

test('a folder that is deleted under a running broker is damage to that log alone', async () => {
  const fixture = await reopenedAfter(() => undefined);
  await fixture.disk.removeTree(ORDERS_FOLDER);
  expect(await unreadableOffsets(fixture.log)).toEqual(between([0, 20]));
  expect([rangesOf(fixture), fixture.manager.hasOfflineDirectory]).toEqual([[[0, 20]], false]);
});

describe('without its checkpoint', () => {
  async function reopened({ manager, disk, restart }: Fixture) {
    await manager.close();
    disk.removeFile(CHECKPOINT);
    return (await restart('kill')).log;
  }

  test('a log that retention has emptied reuses no offset', async () => {
    const fixture = await written({ retentionMs: 500 });
    await fixture.settle(1000);
    const log = await reopened(fixture);
    expect([log.logStartOffset, log.logEndOffset]).toEqual([20, 20]);
  });

  test('a compacted log keeps its horizon, and takes no committed record for aborted', async () => {
    const config = {
      cleanupPolicy: ['compact'],
      segmentBytes: 100,
      deleteRetentionMs: 1000,
      minCleanableDirtyRatio: 0,
    };
    const first = await start({ config });
    write(first.log, 7, 'a=aborted');
    end(first.log, 7, 'abort');
    write(first.log, 7, 'b=committed');
    end(first.log, 7, 'commit');
    await replicate(first.log);
    await commit(first.log, ['c=1', 'd=1']);
    const fixture = await first.restart('close');
    for (let pass = 0; pass < 4; pass++) await fixture.settle(1000);
    const log = await reopened(fixture);
    await replicate(log);
    expect([await readCommitted(log), log.compaction.horizonOffset]).toEqual([
      ['b=committed', 'c=1', 'd=1'],
      2,
    ]);
  });
});

test('a damaged log is not compacted', async () => {
  const fixture = await reopenedAfter(flip(2, 3));
  const before = fixture.disk.readFile(segmentFile(0));
  fixture.log.configure({ ...fixture.config, cleanupPolicy: ['compact'] });
  await fixture.settle(2000);
  expect([fixture.disk.readFile(segmentFile(0)), rangesOf(fixture)]).toEqual([before, [[2, 3]]]);
});
