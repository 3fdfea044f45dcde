import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { batchRecordCount } from '@odradek/protocol';
import {
  allBatches,
  batchesIn,
  batchOf,
  commit,
  contents,
  numbered,
  segmentFile,
  start,
} from '../test-support/fixture.ts';
import { OffsetMap } from './offset-map.ts';

/** One small batch fills a segment, so all but the last record may be compacted. */
const COMPACT = { cleanupPolicy: ['compact'], segmentBytes: 100, minCleanableDirtyRatio: 0 } as const;
const compacted = (config = {}, settings = {}) => start({ config: { ...COMPACT, ...config }, settings });

it('keeps the last value of each key, and only below the high watermark', async () => {
  const { log, settle } = await compacted();
  await commit(log, ['a=1', 'b=1', 'a=2', 'b=2', 'a=3', 'end=1']);
  log.highWatermark = 3;
  await settle(1000);
  expect(await contents(log)).toEqual(['b=1', 'a=2', 'b=2', 'a=3', 'end=1']);
  log.highWatermark = 6;
  await settle(1000);
  expect(await contents(log)).toEqual(['b=2', 'a=3', 'end=1']);
});

const LIVE = {
  cleanerBackoffMs: 1000,
  cleanerBufferBytes: 1024,
  cleanerBytesPerSecond: Infinity,
  producerIdExpirationMs: 1e9,
};

it('takes a new back-off without waiting out the old one', async () => {
  const { log, manager, settle } = await compacted({}, { cleanerBackoffMs: 3_600_000 });
  await commit(log, ['a=1', 'a=2', 'end=1']);
  await settle(5000);
  expect(await contents(log)).toHaveLength(3);
  manager.reconfigure(LIVE);
  await settle(1000);
  expect(await contents(log)).toEqual(['a=2', 'end=1']);
});

it('keeps to its rate, until that is lifted', async () => {
  const { log, manager, settle } = await compacted({}, { cleanerBytesPerSecond: 10 });
  await commit(log, ['a=1', 'a=2', 'end=1']);
  for (let second = 0; second < 5; second++) await settle(1000);
  expect(await contents(log)).toHaveLength(3);
  manager.reconfigure(LIVE);
  await settle(100);
  expect(await contents(log)).toEqual(['a=2', 'end=1']);
});

/** Compacts one batch of 4,000 records, on a clock for which each look-up of a key takes 1/256 ms. */
async function turnsOfLargeBatch(timerLatenessMs: number) {
  const batch = batchOf(numbered(4000).map((value, index) => `k${index % 2000}=${value}`));
  const { log, clock, settle } = await compacted({ segmentBytes: batch.length });
  log.appendAsLeader(batch, 0);
  await commit(log, ['end=1']);
  const turns: { workMs: number; restMs: number }[] = [];
  let [workMs, addedMs] = [0, 0];
  for (const name of ['put', 'get'] as const) {
    const original = OffsetMap.prototype[name];
    const spy = vi.spyOn(OffsetMap.prototype, name).mockImplementation(function (this: OffsetMap, ...given) {
      workMs += 1 / 256;
      addedMs += 1 / 256;
      return Reflect.apply(original, this, given);
    });
    onTestFinished(() => spy.mockRestore());
  }
  const [monotonicMs, schedule] = [clock.monotonicMs.bind(clock), clock.schedule.bind(clock)];
  clock.monotonicMs = () => monotonicMs() + addedMs;
  clock.schedule = (restMs, callback) => {
    if (workMs === 0) return schedule(restMs, callback);
    turns.push({ workMs, restMs });
    workMs = 0;
    return schedule(restMs + timerLatenessMs, callback);
  };
  await settle(1000);
  for (let step = 0; step < 5; step++) await settle(100);
  expect(await contents(log)).toHaveLength(2001);
  expect(turns.length).toBeGreaterThan(10);
  return turns;
}

it('rests amid a large batch, for three times as long as it has worked', async () => {
  for (const { workMs, restMs } of await turnsOfLargeBatch(0)) {
    expect(workMs).toBeLessThanOrEqual(0.5);
    expect(restMs).toBe(Math.round(3 * workMs));
  }
});

it('takes longer turns on a thread that wakes it late, but only up to a bound', async () => {
  for (const { workMs } of (await turnsOfLargeBatch(10)).slice(1)) {
    expect(workMs).toBeGreaterThanOrEqual(1.75);
    expect(workMs).toBeLessThanOrEqual(2);
  }
});

it('gets through a log at a limited rate', async () => {
  const { log, settle } = await compacted({}, { cleanerBytesPerSecond: 1000 });
  await commit(log, ['a=1', 'a=2', 'end=1']);
  for (let step = 0; step < 30; step++) await settle(100);
  expect(await contents(log)).toEqual(['a=2', 'end=1']);
});

it('keeps a tombstone for delete.retention.ms, then drops it with no further write', async () => {
  const { log, settle } = await compacted({ deleteRetentionMs: 5000 });
  await commit(log, ['a=1', 'a=', 'end=1']);
  await settle(1000);
  await settle(4000);
  expect(await contents(log)).toEqual(['a=', 'end=1']);
  await settle(1000);
  expect(await contents(log)).toEqual(['end=1']);
});

it('waits for the minimum lag', async () => {
  const { log, settle } = await compacted({ minCompactionLagMs: 3000 });
  await commit(log, ['a=1', 'a=2', 'end=1']);
  await settle(2000);
  expect(await contents(log)).toHaveLength(3);
  await settle(1000);
  expect(await contents(log)).toEqual(['a=2', 'end=1']);
});

it('waits for the dirty ratio, but not beyond the maximum lag', async () => {
  const { log, settle } = await compacted({ minCleanableDirtyRatio: 0.9, maxCompactionLagMs: 4500 });
  await commit(log, ['a=1', 'b=1', 'c=1']);
  await settle(1000);
  await commit(log, ['a=2', 'b=2']);
  await settle(3000);
  expect(await contents(log)).toHaveLength(5);
  await settle(1000);
  expect(await contents(log)).toEqual(['c=1', 'a=2', 'b=2']);
});

it('also deletes by time under compact,delete', async () => {
  const { log, settle } = await compacted({ cleanupPolicy: ['compact', 'delete'], retentionMs: 2500 });
  await commit(log, ['a=1', 'a=2', 'end=1']);
  await settle(1000);
  expect(await contents(log)).toEqual(['a=2', 'end=1']);
  await settle(2000);
  expect(await contents(log)).toEqual([]);
});

it('never answers with only emptied batches while records follow', async () => {
  const { log, settle } = await compacted();
  await commit(log, [...numbered(5, 'a='), 'end=1']);
  await settle(1000);
  const counts = batchesIn(await log.read(0, 6, 1, true)).map((batch) => batchRecordCount(batch));
  expect(counts).toEqual([0, 0, 0, 0, 1]);
});

it("leaves a follower that copies the gaps with each producer's sequence", async () => {
  const { log, settle } = await compacted({ segmentBytes: 400 });
  const producer = { producerId: 7, producerEpoch: 0, baseSequence: 0 };
  await commit(log, ['a=first'], producer);
  await commit(log, numbered(12, 'a='));
  await settle(1000);
  expect(await contents(log)).toEqual(['a=8', 'a=9', 'a=10', 'a=11']);
  const follower = await compacted({ segmentBytes: 200 });
  follower.log.appendAsFollower(await allBatches(log));
  await follower.log.whenWritten();
  const copy = (await follower.restart('kill')).log;
  expect(await allBatches(copy)).toEqual(await allBatches(log));
  expect(copy.appendAsLeader(batchOf(['a=first'], producer), 1)).toMatchObject({
    duplicate: true,
    baseOffset: 0,
  });
});

it('does not rewrite a damaged batch', async () => {
  const { log, disk, settle } = await compacted();
  await commit(log, ['a=1', 'a=2', 'end=1']);
  const damaged = disk.readFile(segmentFile(0)).fill('9', 68, 69);
  disk.writeFile(segmentFile(0), damaged);
  await settle(1000);
  expect(disk.readFile(segmentFile(0))).toEqual(damaged);
});

it('reaches one record for each key with a map of three keys, under a reader', async () => {
  const text = fc.tuple(fc.constantFrom(...'abcdefg'), fc.nat(99)).map(([key, value]) => `${key}=${value}`);
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(text, { minLength: 1, maxLength: 5 }), { maxLength: 12 }),
      async (batches) => {
        const { log, clock, settle, restart } = await compacted(
          { segmentBytes: 300, maxCompactionLagMs: 1 },
          { cleanerBufferBytes: 96, tailCacheBytes: 0 },
        );
        for (const texts of batches) log.appendAsLeader(batchOf(texts, { compression: 'gzip' }), 0);
        await commit(log, []);
        const lastOfEach = (texts: string[]) =>
          texts.filter((text, n) => !texts.slice(n + 1).some((later) => later[0] === text[0]));
        const expected = lastOfEach(batches.flat());
        for (let pass = 0; pass < batches.flat().length / 3 + 1; pass++) {
          await clock.advance(1000);
          for (let read = 0; read < 4; read++) expect(lastOfEach(await contents(log))).toEqual(expected);
          await settle();
        }
        expect(await contents((await restart('kill')).log)).toEqual(expected);
      },
    ),
    { numRuns: 25 },
  );
});
