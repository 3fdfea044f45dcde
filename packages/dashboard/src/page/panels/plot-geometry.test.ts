import { expect, it } from 'vitest';
import { roundUp, tracePath } from './plot-geometry.ts';

it('rounds the top of an axis up', () => {
  expect([0, 0.3, 1, 1.1, 20, 21, 501].map(roundUp)).toEqual([1, 1, 1, 2, 20, 50, 1000]);
});

it('draws no line across a time in which nothing was measured', () => {
  const latencies = [
    [0, 1],
    [600, 2],
    [1200, null],
    [1800, 5],
    [60_000, 10],
  ];
  const samples = latencies.map(([atMs, maxLatencyMs]) => ({ atMs, maxLatencyMs }));
  expect(tracePath(samples, (sample) => sample.maxLatencyMs, 10, 60_000)).toBe(
    'M0.00 90.0h0L1.00 80.0M3.00 50.0h0M100.00 0.0h0',
  );
});
