import { buildBatch, buildMarkerBatch } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { decodeFetched } from './fetched-records.ts';

function data(baseOffset: number, producerId: number, isTransactional = true): Buffer {
  return buildBatch([{ value: Buffer.from('v') }], { baseOffset, producerId, isTransactional });
}

function marker(baseOffset: number, producerId: number, isCommit: boolean): Buffer {
  const batch = buildMarkerBatch({ producerId, producerEpoch: 0, coordinatorEpoch: 0, isCommit }, 0);
  batch.writeBigInt64BE(BigInt(baseOffset));
  return batch;
}

// Producer 1 commits, aborts and commits. Producer 2 commits across them all.
const LOG = [
  data(0, 1),
  data(1, 2),
  marker(2, 1, true),
  data(3, 1),
  data(4, -1, false),
  data(5, 1),
  marker(6, 1, false),
  data(7, 1),
  marker(8, 2, true),
  marker(9, 1, true),
];
const ABORTED = [{ producerId: 1, firstOffset: 3 }];

test.each([
  { from: 0, abortedTransactions: null, expected: [0, 1, 3, 4, 5, 7] },
  { from: 0, abortedTransactions: ABORTED, expected: [0, 1, 4, 7] },
  { from: 5, abortedTransactions: ABORTED, expected: [7] },
  { from: 6, abortedTransactions: ABORTED, expected: [7] },
])(
  'from $from, with $abortedTransactions aborted, a fetch gives $expected',
  ({ from, abortedTransactions, expected }) => {
    const { records, nextOffset } = decodeFetched(
      { records: Buffer.concat(LOG.slice(from)), abortedTransactions },
      from,
    );
    expect(records.map(({ offset }) => offset)).toEqual(expected);
    expect(nextOffset).toBe(10);
  },
);
