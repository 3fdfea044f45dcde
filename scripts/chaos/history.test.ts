import { expect, test } from 'vitest';
import { History } from './history.ts';

function historyOf(...lines: string[]): History {
  const history = new History();
  for (const line of lines) history.observe(line);
  return history;
}

test('a record that was acknowledged without an offset must be in the log, or replaced by compaction', () => {
  const finish = (topic: string, line: string) => () =>
    historyOf(`acknowledged ${topic} 0 -1 k v4`).observeFinalLog(topic, 0, [line]);
  expect(finish('ledger', '0 k v4')).not.toThrow();
  expect(finish('ledger', '0 k v8')).toThrow('v4 is lost');
  expect(finish('table', '9 k v8')).not.toThrow();
  expect(finish('table', '0 k v0')).toThrow('v4 is lost');
});

test('a read of an aborted transaction is caught', () => {
  const aborted = ['transaction-begun 1', 'transaction-writing 1 2 1#0', 'transaction-aborted 1'];
  expect(() => historyOf(...aborted, 'transaction-read 0 2 1#0')).toThrow('nobody had asked to commit it');
});
