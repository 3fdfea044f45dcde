import { buildBatch } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { findDivergence } from './log-reader.ts';

function batchAt(offset: number) {
  const batch = buildBatch([{ value: Buffer.from('job') }], { timestamp: 0 });
  batch.writeBigInt64BE(BigInt(offset));
  return batch;
}

describe('against a log that reached offset 10', () => {
  it.each([
    ['the epoch ends there too', { epochEnd: 10, next: 10, logEndOffset: 20 }, undefined],
    ['the epoch is unknown', { epochEnd: -1, next: 0, logEndOffset: 20 }, undefined],
    ['compaction has removed the end of the epoch', { epochEnd: 6, next: 10, logEndOffset: 20 }, undefined],
    ['all that differs is deleted', { epochEnd: 6, logStartOffset: 12, logEndOffset: 20 }, undefined],
    ['a later epoch has taken its offsets', { epochEnd: 6, next: 7, logEndOffset: 20 }, 7],
    ['the log ends before it', { epochEnd: 6, logEndOffset: 6 }, 6],
  ])('finds whether a log differs where %s', async (_, { epochEnd, next, ...extent }, expected) => {
    const log = {
      logStartOffset: 0,
      ...extent,
      endOffsetForEpoch: () => ({ endOffset: epochEnd }),
      read: () => (next === undefined ? [] : [batchAt(next)]),
    };
    expect(await findDivergence(log, 3, 10)).toBe(expected);
  });
});
