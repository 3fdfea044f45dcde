import { afterEach, expect, test, vi } from 'vitest';
import { tuneCollectorUnderLoad } from './collector.ts';

const MIB = 1024 * 1024;
afterEach(() => vi.useRealTimers());

test.each([
  ['sets the headroom under load, and gives it up for a large heap', true, ['200', '100', '0']],
  ['leaves a V8 alone that does not take the flag', false, ['200']],
])('%s', (_name, takesFlag, expected) => {
  vi.useFakeTimers();
  const percents: string[] = [];
  let statistics;
  tuneCollectorUnderLoad({
    getHeapStatistics: () => statistics,
    setFlagsFromString: (flag) => percents.push(flag.split('=')[1]),
    cachedDataVersionTag: () => (takesFlag ? percents.length : 0),
  });
  for (const [external, heap] of [
    [1, 10],
    [50, 20],
    [50, 20],
    [50, 40],
    [50, 200],
  ]) {
    statistics = { external_memory: external * MIB, used_heap_size: heap * MIB };
    vi.advanceTimersToNextTimer();
  }
  expect(percents).toEqual(expected);
});
