import { expect, test } from 'vitest';
import { partitionsOfGroup, totalLag } from './lag.ts';

const at = (currentOffset, logStartOffset, logEndOffset) => ({ currentOffset, logStartOffset, logEndOffset });

test.each([
  ['commits everywhere', [at(4, 0, 10), at(7, 0, 6)], 6, 6],
  ['no commit', [at(null, 200, 1200)], 0, 1000],
  ['no commit on an empty partition', [at(4, 0, 10), at(null, 5, 5)], 6, 6],
  ['commits on some partitions', [at(4, 0, 10), at(null, 0, 1000)], 6, 1006],
  ['a partition without a leader', [at(3, null, null), at(4, 0, 10)], 6, null],
  ['no known partition', [], 0, null],
])('the lag of a group with %s', (_, positions, min, max) => {
  expect(totalLag(positions)).toEqual({ min, max });
});

test('a group that has committed on one partition is measured on the rest of that topic too', () => {
  const of = (topic, ...numbers) => numbers.map((partition) => ({ topic, partition }));
  const existing = [...of('orders', 0, 1, 2), ...of('other', 0)];
  expect(partitionsOfGroup(of('orders', 1, 1), existing)).toEqual(of('orders', 1, 0, 2));
});
