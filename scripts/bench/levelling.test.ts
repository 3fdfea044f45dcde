import { expect, it } from 'vitest';
import { hasLevelledOff } from './levelling.ts';

it('needs five runs', () => {
  expect(hasLevelledOff([40, 40, 40, 40], 'MB/s')).toBe(false);
  expect(hasLevelledOff([5, 40, 38, 41, 42], 'MB/s')).toBe(true);
});

it('sees a rise that is too slow to show from one run to the next', () => {
  const rising = Array.from({ length: 60 }, (_, run) => 13 + run / 2);
  expect(hasLevelledOff(rising, 'MB/s')).toBe(false);
  expect(hasLevelledOff([...rising, ...Array(60).fill(43)], 'MB/s')).toBe(true);
});

it('takes a falling time for a gain', () => {
  expect(hasLevelledOff([90, 20, 18, 12, 10], 'ms')).toBe(false);
  expect(hasLevelledOff([90, 10, 11, 10, 11], 'ms')).toBe(true);
});
