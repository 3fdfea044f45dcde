import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  batchCompression,
  batchDeleteHorizonMs,
  batchLastOffset,
  batchLastSequence,
  batchLeaderEpoch,
  batchMaxTimestamp,
  batchProducerId,
  batchRecordCount,
  buildBatch,
  COMPRESSIONS,
  filterBatch,
  isBatchIntact,
  readRecords,
  recompressBatch,
  splitBatches,
  stampBatch,
} from '../index.ts';

const field = fc.option(fc.uint8Array({ maxLength: 200, size: 'max' }).map((bytes) => Buffer.from(bytes)));
const record = fc.record({
  timestamp: fc.integer({ min: -1, max: 2 ** 50 }),
  key: field,
  value: field,
  headers: fc.array(fc.record({ key: fc.string({ unit: 'binary' }), value: field }), { maxLength: 2 }),
});

test('records round-trip in every codec, with null distinct from empty', () => {
  fc.assert(
    fc.property(
      fc.array(record, { minLength: 1 }),
      fc.constantFrom(...COMPRESSIONS),
      (records, compression) => {
        const batch = buildBatch(records, { compression, baseOffset: 2 ** 40 });
        expect(isBatchIntact(batch)).toBe(true);
        expect(batchCompression(batch)).toBe(compression);
        expect(batchMaxTimestamp(batch)).toBe(Math.max(...records.map(({ timestamp }) => timestamp)));
        expect(readRecords(batch)).toEqual(
          records.map((each, index) => ({ ...each, offset: 2 ** 40 + index })),
        );
      },
    ),
  );
});

test('stamping leaves the CRC valid, and a change to any byte that it covers does not', () => {
  const batch = buildBatch([{ value: Buffer.from('a') }, {}]);
  stampBatch(batch, 100, 7);
  const log = Buffer.concat([Buffer.alloc(3), batch]);
  expect([isBatchIntact(log, 3), batchLastOffset(log, 3), batchLeaderEpoch(log, 3)]).toEqual([true, 101, 7]);
  for (let position = 16; position < batch.length; position++) {
    const damaged = Buffer.from(batch);
    damaged[position] ^= 1;
    expect(isBatchIntact(damaged)).toBe(false);
    expect(isBatchIntact(batch.subarray(0, position))).toBe(false);
  }
});

test('sequences wrap', () => {
  expect(batchLastSequence(buildBatch([{}, {}, {}], { producerId: 1, baseSequence: 2 ** 31 - 2 }))).toBe(0);
  expect(batchLastSequence(buildBatch([{}, {}]))).toBe(-1);
});

test('splitting leaves out a partial batch at the end', () => {
  const batch = buildBatch([{ value: Buffer.alloc(50) }]);
  expect([...splitBatches(Buffer.concat([batch, batch, batch.subarray(0, -1)]))]).toEqual([batch, batch]);
});

describe.each(COMPRESSIONS)('a batch in %s', (compression) => {
  const value = Buffer.from('v');
  const batch = () =>
    buildBatch(
      [
        { value, timestamp: 30 },
        { value: null, timestamp: 10 },
        { value, timestamp: 20 },
      ],
      {
        compression,
        baseOffset: 50,
        producerId: 9,
        baseSequence: 4,
      },
    );

  test('keeps its offsets and producer when filtered', () => {
    const filtered = filterBatch(batch(), ({ offset }) => offset === 51);
    expect(isBatchIntact(filtered)).toBe(true);
    expect(readRecords(filtered)).toEqual([readRecords(batch())[1]]);
    expect([batchLastOffset(filtered), batchProducerId(filtered), batchLastSequence(filtered)]).toEqual([
      52, 9, 6,
    ]);
    expect(batchMaxTimestamp(filtered)).toBe(10);
  });

  test('is itself when all is kept, and a bare header when nothing is', () => {
    const original = batch();
    expect(filterBatch(original, () => true)).toBe(original);
    const empty = filterBatch(original, () => false);
    expect([empty.length, batchRecordCount(empty), batchLastSequence(empty), isBatchIntact(empty)]).toEqual([
      61,
      0,
      6,
      true,
    ]);
  });

  test('takes a delete horizon once, and only for a tombstone', () => {
    const marked = filterBatch(batch(), () => true, 5000);
    expect(readRecords(marked)).toEqual(readRecords(batch()));
    expect(batchDeleteHorizonMs(filterBatch(marked, ({ offset }) => offset > 50, 9000))).toBe(5000);
    expect(batchDeleteHorizonMs(filterBatch(batch(), (kept) => kept.value !== null, 5000))).toBeUndefined();
  });

  test.each(COMPRESSIONS)('can be recompressed as %s', (target) => {
    const recompressed = recompressBatch(batch(), target);
    expect([batchCompression(recompressed), isBatchIntact(recompressed)]).toEqual([target, true]);
    expect(readRecords(recompressed)).toEqual(readRecords(batch()));
  });
});
