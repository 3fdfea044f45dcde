import { expect, test } from 'vitest';
import { runSeed } from './run-seed.ts';

test('a seed gives the same trace twice, and another seed another', async () => {
  const [first, other, again] = [await runSeed(2), await runSeed(3), await runSeed(2)];
  expect([first.failure, other.failure]).toEqual([undefined, undefined]);
  expect(again.trace.hash).toBe(first.trace.hash);
  expect(other.trace.hash).not.toBe(first.trace.hash);
});
