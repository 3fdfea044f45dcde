import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  batchDeleteHorizonMs,
  batchMaxTimestamp,
  buildBatch,
  COMPRESSIONS,
  errorName,
  isBatchIntact,
  KafkaError,
  readRecords,
  validateProducedBatch,
  writeInt64,
} from '../index.ts';
import * as Header from './batch-header.ts';

const RULES = { nowMs: 1000, maxBatchBytes: 500 };
const RECORDS = [
  { key: Buffer.from('k'), value: Buffer.from('one'), timestamp: 900, headers: [{ key: 'h', value: null }] },
  { value: Buffer.from('two'), timestamp: 1100 },
];

/** As a faulty client would send it: wrong, but with the right CRC. */
function altered(change: (batch: Buffer) => unknown, options = {}) {
  const batch = buildBatch(RECORDS, options);
  change(batch);
  Header.updateChecksum(batch);
  return batch;
}

const withCount = (count: number) =>
  altered((batch) => {
    batch.writeInt32BE(count, Header.RECORD_COUNT);
    batch.writeInt32BE(count - 1, Header.LAST_OFFSET_DELTA);
  });
const withAttributes = (bits: number) => altered((batch) => batch.writeInt16BE(bits, Header.ATTRIBUTES));
const good = buildBatch(RECORDS);

test.each([
  ['nothing', Buffer.alloc(0), {}, 'INVALID_RECORD'],
  ['half a batch', good.subarray(0, 70), {}, 'INVALID_RECORD'],
  ['two batches', Buffer.concat([good, good]), {}, 'INVALID_RECORD'],
  ['an old format', altered((batch) => (batch[Header.MAGIC] = 1)), {}, 'INVALID_RECORD'],
  ['an unknown format', altered((batch) => (batch[Header.MAGIC] = 3)), {}, 'CORRUPT_MESSAGE'],
  ['a wrong CRC', Buffer.from(good).fill(0, Header.CRC, Header.CRC + 4), {}, 'CORRUPT_MESSAGE'],
  ['too many bytes', good, { maxBatchBytes: good.length - 1 }, 'MESSAGE_TOO_LARGE'],
  ['a base offset', buildBatch(RECORDS, { baseOffset: 1 }), {}, 'INVALID_RECORD'],
  ['a count of zero', withCount(0), {}, 'INVALID_RECORD'],
  ['a count that is too low', withCount(1), {}, 'INVALID_RECORD'],
  ['a count that is too high', withCount(2 ** 31 - 1), {}, 'INVALID_RECORD'],
  ['a gap in the offsets', buildBatch([{ offset: 0 }, { offset: 2 }]), {}, 'INVALID_RECORD'],
  ['a repeated offset', buildBatch([{ offset: 1 }, { offset: 1 }]), {}, 'INVALID_RECORD'],
  ['a producer without a sequence', buildBatch(RECORDS, { producerId: 1 }), {}, 'INVALID_RECORD'],
  ['a control batch', buildBatch(RECORDS, { isControl: true }), {}, 'INVALID_RECORD'],
  ['a false claim to be gzip', withAttributes(1), {}, 'INVALID_RECORD'],
  ['a claim to log-append time', withAttributes(8), {}, 'INVALID_TIMESTAMP'],
  ['no key for a compacted topic', good, { requireKeys: true }, 'INVALID_RECORD'],
  ['an old timestamp', good, { timestampBeforeMaxMs: 99 }, 'INVALID_TIMESTAMP'],
  ['a future timestamp', good, { timestampAfterMaxMs: 99 }, 'INVALID_TIMESTAMP'],
  ['an unknown codec', withAttributes(5), {}, 'UNSUPPORTED_COMPRESSION_TYPE'],
])('refuses %s, and changes nothing', (_, batch, rules, expected) => {
  const copy = Buffer.from(batch);
  let code = 0;
  try {
    validateProducedBatch(copy, { ...RULES, ...rules });
  } catch (error) {
    code = error.code;
  }
  expect(errorName(code)).toBe(expected);
  expect(copy).toEqual(batch);
});

test.each(COMPRESSIONS)(
  'holds each record to max.decompressed.message.bytes, unless %s is none',
  (compression) => {
    // Beside its value, each of these records has six bytes.
    const records = Array(3).fill({ value: Buffer.alloc(50), timestamp: 1000 });
    const validate = (maxDecompressedRecordBytes) => () =>
      validateProducedBatch(buildBatch(records, { compression }), { ...RULES, maxDecompressedRecordBytes });
    expect(validate(56)).not.toThrow();
    if (compression === 'none') expect(validate(55)).not.toThrow();
    else expect(validate(55)).toThrow('Record 0 has 56 bytes');
  },
);

test('accepts a batch at each limit, and leaves it as it is', () => {
  const batch = Buffer.from(good);
  validateProducedBatch(batch, {
    nowMs: 1000,
    maxBatchBytes: good.length,
    timestampBeforeMaxMs: 100,
    timestampAfterMaxMs: 100,
  });
  expect(batch).toEqual(good);
});

test.each(COMPRESSIONS)('mends the maximum timestamp of a batch in %s', (compression) => {
  const batch = altered((bytes) => writeInt64(bytes, -1, Header.MAX_TIMESTAMP), { compression });
  validateProducedBatch(batch, RULES);
  expect([batchMaxTimestamp(batch), isBatchIntact(batch)]).toEqual([1100, true]);
});

test('stamps log-append time, whatever the times of the records', () => {
  const batch = Buffer.from(good);
  validateProducedBatch(batch, { ...RULES, useLogAppendTime: true, timestampAfterMaxMs: 0 });
  expect(readRecords(batch).map(({ timestamp }) => timestamp)).toEqual([1000, 1000]);
  expect(isBatchIntact(batch)).toBe(true);
});

test("clears a producer's delete horizon", () => {
  const batch = withAttributes(Header.Attribute.DELETE_HORIZON);
  validateProducedBatch(batch, RULES);
  expect([batchDeleteHorizonMs(batch), isBatchIntact(batch)]).toEqual([undefined, true]);
});

test('whatever is accepted can be read, and whatever is refused has a Kafka error', () => {
  const changes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(fc.constantFrom(...COMPRESSIONS), changes, (compression, damage) => {
      const batch = altered(
        (bytes) =>
          damage.forEach(
            ([position, byte]) =>
              (bytes[Header.ATTRIBUTES + (position % (bytes.length - Header.ATTRIBUTES))] = byte),
          ),
        { compression },
      );
      try {
        validateProducedBatch(batch, RULES);
      } catch (error) {
        return error instanceof KafkaError;
      }
      return isBatchIntact(batch) && readRecords(batch).every(({ offset }, index) => offset === index);
    }),
    { numRuns: 3000 },
  );
});

test('names the records at fault, up to a limit', () => {
  const blamed = (records) => {
    try {
      validateProducedBatch(buildBatch(records), { nowMs: 0, maxBatchBytes: Infinity, requireKeys: true });
    } catch (error) {
      return error.recordErrors.map(({ batchIndex }) => batchIndex);
    }
  };
  expect(blamed([...RECORDS, ...RECORDS])).toEqual([1, 3]);
  expect(blamed(Array(5000).fill({}))).toHaveLength(1000);
});

test('refuses a small batch that holds millions of headers', () => {
  const headers = Array(1_000_000).fill({ key: '', value: null });
  const batch = buildBatch([{ headers }, { headers }], { compression: 'gzip' });
  expect(() => validateProducedBatch(batch, { ...RULES, maxBatchBytes: 10_000 })).toThrow(
    'records and headers',
  );
});

test('refuses a timestamp beyond 64 bits, which compaction could not write again', () => {
  const batch = buildBatch([{ timestamp: 0 }, { timestamp: -(2 ** 68) }]);
  expect(() => validateProducedBatch(batch, RULES)).toThrow('overflows');
});
