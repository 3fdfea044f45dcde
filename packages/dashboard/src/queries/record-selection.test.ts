import { batchLastOffset, buildBatch, buildMarkerBatch, stampBatch } from '@odradek/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scanBack, scanForward } from './log-scan.ts';
import { findOutcomes } from './outcomes.ts';
import { BUDGET_BYTES, selectRecords } from './record-selection.ts';

const at = (offset: number, batch: Buffer) => (stampBatch(batch, offset, 0), batch);
const batchOf = (count: number, timestamp = 1, options = {}) =>
  buildBatch(Array(count).fill({ value: Buffer.from('v') }), { timestamp, ...options });
const fetcher = (log: Buffer[], batchesPerFetch: number) => async (offset: number) =>
  log.filter((batch) => batchLastOffset(batch) >= offset).slice(0, batchesPerFetch);
const offsetsOf = ({ records }: { records: readonly { offset: number }[] }) =>
  records.map(({ offset }) => offset);

test('finds the first and the last records of a log with any gaps, however little a fetch gives', async () => {
  const shape = fc.array(fc.tuple(fc.oneof(fc.constant(0), fc.nat(1e9)), fc.integer({ min: 1, max: 9 })), {
    size: 'medium',
  });
  await fc.assert(
    fc.asyncProperty(
      shape,
      fc.integer({ min: 1, max: 20 }),
      fc.nat(5),
      async (batches, perFetch, startOffset) => {
        let endOffset = 0;
        const all: number[] = [];
        const log = batches.map(([gap, count]) => {
          const base = endOffset + gap;
          for (endOffset = base; endOffset < base + count; endOffset++) all.push(endOffset);
          return at(base, batchOf(count));
        });
        const accepts = ({ offset }: { offset: number }) => offset % 3 !== 0;
        const wanted = all.filter((offset) => offset >= startOffset && accepts({ offset }));
        const request = {
          fetch: fetcher(log, perFetch),
          startOffset,
          endOffset,
          limit: 50,
          budgetBytes: BUDGET_BYTES,
          accepts,
        };
        expect(offsetsOf(await scanBack(request))).toEqual(wanted.slice(-50));
        expect(offsetsOf(await scanForward(request))).toEqual(wanted.slice(0, 50));
      },
    ),
  );
});

const span = (partition: number, log: Buffer[], boundMs?: number) => ({
  partition,
  fetch: fetcher(log, 1),
  startOffset: 0,
  endOffset: batchLastOffset(log.at(-1)!) + 1,
  boundMs,
});
const EVERYTHING = { isForward: false, accepts: () => true, onFailure: () => expect.unreachable() };

test('reads only the partitions that can hold the newest records', async () => {
  const spans = Array.from({ length: 1000 }, (_, index) => span(index, [batchOf(10, index)], index));
  const { records, scans, cutPartitions } = await selectRecords({ ...EVERYTHING, spans });
  expect([...new Set(records.map(({ partition }) => partition))]).toEqual([999, 998, 997, 996, 995]);
  expect([scans.size, cutPartitions]).toEqual([8, []]);
});

test('keeps a partition’s order when its last record has an old timestamp', async () => {
  const spans = [span(0, [batchOf(1, 500), at(1, batchOf(1, 7))]), span(1, [batchOf(60, 100)])];
  const { records } = await selectRecords({ ...EVERYTHING, spans });
  expect(records.slice(0, 3).map(({ timestamp }) => timestamp)).toEqual([7, 500, 100]);
});

test('names the partitions that a search did not finish', async () => {
  const large = buildBatch([{ value: Buffer.alloc(1 << 20) }], { timestamp: 1 });
  const fetch = async (offset: number) => [at(offset, large)];
  const spans = [
    { partition: 3, fetch, startOffset: 0, endOffset: 1000, boundMs: undefined },
    span(4, [batchOf(1)]),
  ];
  expect(await selectRecords({ ...EVERYTHING, spans, accepts: () => false })).toMatchObject({
    records: [],
    cutPartitions: [3],
  });
});

test('tells each record’s outcome by its own producer’s next marker, or else asks the leader', async () => {
  const write = (producerId: number) =>
    batchOf(1, 1, { producerId, producerEpoch: 0, isTransactional: true });
  const end = (producerId: number, isCommit: boolean) =>
    buildMarkerBatch({ producerId, producerEpoch: 0, coordinatorEpoch: 0, isCommit }, 1);
  const log = [write(1), write(2), batchOf(1), end(2, false), write(2), end(2, true)].map((batch, offset) =>
    at(offset, batch),
  );
  const range = { startOffset: 0, endOffset: 6, limit: 50, budgetBytes: BUDGET_BYTES, accepts: () => true };
  const { records } = await scanForward({ ...range, fetch: fetcher(log, 9) });
  const outcomes = async (perFetch: number) =>
    Object.fromEntries(
      await findOutcomes(
        { fetch: fetcher(log, perFetch), stableOutcome: async () => 'unstable' },
        6,
        records,
      ),
    );
  expect(await outcomes(2)).toEqual({ 0: 'open', 1: 'aborted', 4: 'committed' });
  expect(await outcomes(1)).toEqual({ 0: 'unstable', 1: 'aborted', 4: 'unstable' });
});
