import { expect, it } from 'vitest';
import { applyPush, INITIAL_STATE } from './state.ts';

const partitions = (isComplete, ...topics) => ({
  type: 'partitions',
  isComplete,
  partitions: topics.map((topic) => ({ topic, partition: 0, leader: isComplete ? 1 : 2 })),
});
const leaders = (...pushes) =>
  [...pushes.reduce(applyPush, INITIAL_STATE).partitions].map(([name, { leader }]) => `${name}@${leader}`);

it('lists internal topics last, and changes a partition in its place', () => {
  const all = partitions(true, '__consumer_offsets', 'a', 'b');
  expect(leaders(all, partitions(false, 'a'))).toEqual(['a-0@2', 'b-0@1', '__consumer_offsets-0@1']);
});

it('forgets the partitions that a complete list lacks', () => {
  expect(leaders(partitions(true, 'a', 'b'), partitions(true, 'b'))).toEqual(['b-0@1']);
});

it('keeps only the samples that the plot shows', () => {
  const pushes = [0, 30_000, 61_000].map((atMs) => ({
    type: 'samples',
    isComplete: false,
    samples: [{ atMs }],
  }));
  expect(pushes.reduce(applyPush, INITIAL_STATE).samples).toEqual([{ atMs: 30_000 }, { atMs: 61_000 }]);
});
