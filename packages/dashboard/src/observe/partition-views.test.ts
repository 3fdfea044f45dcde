import { expect, test } from 'vitest';
import { linksFrom } from './partition-views.ts';

const led = (logEndOffset: number, ...endOffsets: number[]) => ({
  logEndOffset,
  followers: endOffsets.map((endOffset, index) => ({ brokerId: index + 2, endOffset })),
});

test('a link’s lag is its worst partition’s, and unknown while one has not been fetched', () => {
  expect(linksFrom(1, { replicas: [led(100, 93, -1), led(10, 9, 10)] })).toEqual([
    { leaderId: 1, followerId: 2, partitionCount: 2, maxLag: 7 },
    { leaderId: 1, followerId: 3, partitionCount: 2, maxLag: null },
  ]);
});
