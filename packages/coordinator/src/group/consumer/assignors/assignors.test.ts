import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { partitionKey, partitionOfKey } from '../../epochs/assignment.ts';
import { assignRanges } from './range.ts';
import { assignUniformly } from './uniform.ts';

const TOPICS = ['s', 't', 'u', 'v'];
const member = (id: string, topicIds: string[], previous = [], instanceId = null) => ({
  id,
  topicIds,
  previous: new Set(previous),
  instanceId,
});
const listed = (targets) =>
  Object.fromEntries(Array.from(targets, ([id, keys]) => [id, [...keys].sort().join(' ')]));

const counts = fc
  .array(fc.integer({ min: 1, max: 12 }), { minLength: 4, maxLength: 4 })
  .map((sizes) => new Map(sizes.map((size, index) => [TOPICS[index], size])));
// What a member had before may be gone, or another's too, if the group was classic.
const previous = fc.array(
  fc
    .tuple(fc.constantFrom(...TOPICS, 'deleted'), fc.nat(14))
    .map(([topic, partition]) => partitionKey(topic, partition)),
);
const members = fc
  .array(fc.tuple(fc.subarray(TOPICS), previous), { maxLength: 7 })
  .map((all) => all.map(([topics, had], index) => member(`m${index}`, topics, had)));

it.each([
  ['range', assignRanges],
  ['uniform', assignUniformly],
])(
  '%s gives each subscribed partition to one subscriber, and is content with its own result',
  (_name, assignor) => {
    const property = fc.property(members, counts, (group, sizes) => {
      const targets = assignor(group, sizes);
      const subscribed = TOPICS.filter((topic) => group.some(({ topicIds }) => topicIds.includes(topic)));
      const wanted = subscribed.flatMap((topic) =>
        Array.from({ length: sizes.get(topic) }, (_, index) => partitionKey(topic, index)),
      );
      expect([...targets.values()].flatMap((keys) => [...keys]).sort()).toEqual(wanted.sort());
      for (const { id, topicIds } of group)
        for (const key of targets.get(id)) expect(topicIds).toContain(partitionOfKey(key).topicId);
      expect(
        assignor(
          group.map((each) => ({ ...each, previous: targets.get(each.id) })),
          sizes,
        ),
      ).toEqual(targets);
    });
    fc.assert(property, { numRuns: 200 });
  },
);

describe('uniform', () => {
  it('leaves no partition with a member that has two more than another subscriber of its topic', () => {
    const property = fc.property(members, counts, (group, sizes) => {
      const targets = assignUniformly(group, sizes);
      for (const keys of targets.values()) {
        const topics = Array.from(keys, (key) => partitionOfKey(key).topicId);
        const rivals = group.filter(({ topicIds }) => topicIds.some((topic) => topics.includes(topic)));
        for (const { id } of rivals) expect(keys.size - targets.get(id).size).toBeLessThan(2);
      }
    });
    fc.assert(property, { numRuns: 200 });
  });

  it("moves only a newcomer's share, or only a leaver's", () => {
    const property = fc.property(fc.integer({ min: 2, max: 9 }), counts, fc.nat(), (size, sizes, seat) => {
      const group = Array.from({ length: size }, (_, index) => member(`m${index}`, TOPICS));
      const first = assignUniformly(group, sizes);
      const settled = group.map((each) => ({ ...each, previous: first.get(each.id) }));
      const grown = assignUniformly(settled.toSpliced(seat % size, 0, member('new', TOPICS)), sizes);
      for (const { id, previous } of settled)
        expect([...previous]).toEqual(expect.arrayContaining([...grown.get(id)]));
      const remaining = settled.toSpliced(seat % size, 1);
      const shrunk = assignUniformly(remaining, sizes);
      for (const { id, previous } of remaining)
        expect([...shrunk.get(id)]).toEqual(expect.arrayContaining([...previous]));
    });
    fc.assert(property, { numRuns: 200 });
  });
});

it('range cuts equal topics alike, with static members first and the longer ranges first', () => {
  const group = [member('a', ['s', 't']), member('b', ['s', 't'], [], 'y'), member('c', ['s', 't'], [], 'x')];
  expect(listed(assignRanges(group, new Map(Object.entries({ s: 5, t: 5 }))))).toEqual({
    c: 's:0 s:1 t:0 t:1',
    b: 's:2 s:3 t:2 t:3',
    a: 's:4 t:4',
  });
});
