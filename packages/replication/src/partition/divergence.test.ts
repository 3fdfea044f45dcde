import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findMismatch, truncationOffset } from './divergence.ts';

/** A log with one record at each offset, of the given epoch, and led at `currentEpoch`. */
function logOf(epochs: number[], currentEpoch = epochs.at(-1) ?? -1, logStartOffset = 0) {
  return {
    logStartOffset,
    logEndOffset: epochs.length,
    endOffsetForEpoch(epoch) {
      if (epoch > currentEpoch) return { leaderEpoch: -1, endOffset: -1 };
      const endOffset = epochs.filter((each) => each <= epoch).length;
      return { leaderEpoch: epoch === currentEpoch ? epoch : (epochs[endOffset - 1] ?? epoch), endOffset };
    },
  };
}

describe('findMismatch', () => {
  const source = logOf([0, 0, 2, 2, 2], 3, 1);

  it.each([
    [5, 2, undefined],
    [2, 0, undefined],
    [3, -1, undefined],
    [3, 0, { kind: 'diverged', leaderEpoch: 0, endOffset: 2 }],
    [2, 1, { kind: 'diverged', leaderEpoch: 0, endOffset: 2 }],
    [9, 2, { kind: 'diverged', leaderEpoch: 2, endOffset: 5 }],
    [0, 0, { kind: 'out-of-range', logStartOffset: 1 }],
    [6, -1, { kind: 'out-of-range', logStartOffset: 1 }],
    [3, 4, { kind: 'out-of-range', logStartOffset: 1 }],
  ])('at offset %i after epoch %i gives %o', (offset, epoch, expected) => {
    expect(findMismatch(source, offset, epoch)).toEqual(expected);
  });
});

it('cuts any fork back to exactly what the two logs share (KAFKA-6361)', () => {
  const ascending = (max) =>
    fc.array(fc.nat(max), { maxLength: 12 }).map((list) => list.sort((a, b) => a - b));
  fc.assert(
    fc.property(ascending(3), ascending(5), ascending(5), fc.nat(1), (shared, left, right, parity) => {
      // After the fork the two lead by turns, so no epoch is in both.
      const leader = logOf([...shared, ...left.map((epoch) => 4 + 2 * epoch + parity)], 20);
      const follower = [...shared, ...right.map((epoch) => 5 + 2 * epoch - parity)];
      for (let mismatch; (mismatch = findMismatch(leader, follower.length, follower.at(-1) ?? -1));) {
        const offset = truncationOffset(logOf(follower), mismatch);
        expect(offset).toBeLessThan(follower.length);
        follower.length = offset;
      }
      expect(follower).toEqual(shared);
    }),
  );
});
