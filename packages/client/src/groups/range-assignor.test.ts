import { expect, test } from 'vitest';
import { partitionName } from '../partitions.ts';
import { assignRanges } from './range-assignor.ts';

test('each topic is cut among its own subscribers, the longer runs first', () => {
  const members = new Map(Object.entries({ c: ['x', 'y'], a: ['x'], b: ['x', 'y'] }));
  const assignments = assignRanges(members, new Map(Object.entries({ x: 5, y: 1 })));
  expect([...assignments].map(([id, partitions]) => `${id}: ${partitions.map(partitionName)}`)).toEqual([
    'a: x-0,x-1',
    'b: x-2,x-3,y-0',
    'c: x-4',
  ]);
});
