import { expect, it } from 'vitest';
import { AclTable } from './acl-table.ts';

const entries = [{ principal: 'User:alice', host: '*', operation: 'Read', permissionType: 'Allow' }];
const resource = (patternType, resourceName, resourceType = 'Topic') => ({
  resourceType,
  patternType,
  resourceName,
  entries,
});
const RESOURCES = [
  resource('Literal', 'ab'),
  resource('Literal', '*'),
  resource('Prefixed', 'a'),
  resource('Prefixed', 'ab'),
  resource('Prefixed', 'b'),
  resource('Literal', 'ab', 'Group'),
];

it.each([
  ['Any', 'Any', null, [0, 1, 2, 3, 4, 5]],
  ['Any', 'Literal', 'ab', [0, 5]],
  ['Topic', 'Any', 'ab', [0, 3]],
  ['Topic', 'Prefixed', null, [2, 3, 4]],
  ['Topic', 'Match', 'ab', [0, 1, 2, 3]],
  ['Topic', 'Match', '*', [1]],
  ['Group', 'Match', null, [5]],
  ['Cluster', 'Any', null, []],
])('matches the filter %s %s %s', (resourceType, patternType, resourceName, expected) => {
  const found = new AclTable(RESOURCES).matching({ resourceType, patternType, resourceName });
  expect(found.map((each) => RESOURCES.indexOf(each)).sort()).toEqual(expected);
});

it('keeps a prefix when another of its length goes, and is empty when all have gone', () => {
  const table = new AclTable(RESOURCES);
  table.set({ ...RESOURCES[2], entries: [] });
  expect(table.covering('Topic', 'bc')).toEqual([RESOURCES[1], RESOURCES[4]]);
  for (const each of RESOURCES) table.set({ ...each, entries: [] });
  expect([table.all(), table.sizeBytes]).toEqual([[], 0]);
});
