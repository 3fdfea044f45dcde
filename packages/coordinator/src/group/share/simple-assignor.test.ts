import fc from 'fast-check';
import { expect, it } from 'vitest';
import { partitionKey } from '../epochs/assignment.ts';
import { assignShares } from './simple-assignor.ts';

const keysOf = (topicId: string, count: number) =>
  Array.from({ length: count }, (_, index) => partitionKey(topicId, index));
const sizes = fc.tuple(fc.integer({ min: 1, max: 14 }), fc.integer({ min: 1, max: 9 }));

it('shares every partition equally, loads the members evenly, and leaves a fair target alone', () => {
  fc.assert(
    fc.property(fc.array(sizes, { minLength: 1, maxLength: 6 }), (history) => {
      let targets = new Map();
      for (const [memberCount, partitionCount] of history) {
        const keys = keysOf('t', partitionCount);
        const assign = () =>
          assignShares(
            Array.from({ length: memberCount }, (_, index) => ({
              id: `m${index}`,
              topicIds: ['t'],
              previous: targets.get(`m${index}`) ?? new Set(),
            })),
            new Map([['t', keys]]),
          );
        targets = assign();
        const held = [...targets.values()];
        const loads = held.map(({ size }) => size);
        for (const key of keys)
          expect(held.filter((each) => each.has(key))).toHaveLength(Math.ceil(memberCount / partitionCount));
        expect(Math.min(...loads)).toBeGreaterThanOrEqual(Math.max(Math.max(...loads) - 1, 1));
        expect(assign()).toEqual(targets);
      }
    }),
    { numRuns: 200 },
  );
});

it('gives a member something of each of its topics, and of no other, when subscriptions differ', () => {
  const members = [['t'], ['t', 'u'], []].map((topicIds, index) => ({
    id: `m${index}`,
    topicIds,
    previous: new Set(),
  }));
  const targets = assignShares(
    members,
    new Map([
      ['t', keysOf('t', 1)],
      ['u', keysOf('u', 2)],
    ]),
  );
  expect(Array.from(targets.values(), (keys) => [...keys])).toEqual([['t:0'], ['t:0', 'u:0', 'u:1'], []]);
});
