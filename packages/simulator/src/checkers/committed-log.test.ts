import { expect, test } from 'vitest';
import { CommittedLog } from './committed-log.ts';
import type { FiledRecord } from './segment-files.ts';

function check(offsets: number[], compactedUpToOffset: number): void {
  const log = new CommittedLog('t-0');
  log.observeCompactable(compactedUpToOffset);
  const records = offsets.map((offset) => ({ offset, key: 'k', value: 'v', leaderEpoch: 0 }) as FiledRecord);
  log.demandEveryOffset('broker-1', records, 0, 5);
}

test('a log may have gaps only where it was once compacted', () => {
  expect(() => check([0, 1, 2, 3, 4], 0)).not.toThrow();
  expect(() => check([1, 3, 4], 3)).not.toThrow();
  expect(() => check([1, 2, 3, 4], 0)).toThrow('from 0 up to 5');
  expect(() => check([0, 1, 2, 4], 3)).toThrow('from 3 up to 5');
  expect(() => check([0, 1, 2, 3], 3)).toThrow('from 3 up to 5');
});
