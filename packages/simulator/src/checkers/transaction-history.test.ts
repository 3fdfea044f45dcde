import { beforeEach, expect, test } from 'vitest';
import { TransactionHistory } from './transaction-history.ts';

const left = { partition: 'left', key: 'k', value: 'one', offset: 5 };
const right = { partition: 'right', key: 'k', value: 'two', offset: 7 };
let history: TransactionHistory;

const read = (record: typeof left): void =>
  history.observeRead(record.partition, record.offset, 10, [record]);
const finish = (...records: (typeof left)[]): void =>
  history.observeFinalReads(
    new Map(['left', 'right'].map((name) => [name, records.filter(({ partition }) => partition === name)])),
  );

function commit(): void {
  history.attemptCommit(1);
  history.acknowledgeCommit(1);
}

beforeEach(() => {
  history = new TransactionHistory(['right']);
  history.grantEpoch('writer', 0);
  history.begin(1, 'writer', 0);
  history.attemptOffsets(1, 'group');
  for (const write of [left, right]) {
    history.attemptWrite(1, write);
    history.acknowledgeWrite(write, write.offset);
  }
});

test.each([
  ['all', [left, right]],
  ['none', []],
])('a commit that got no answer may show %s of its records', (_, records) => {
  history.attemptCommit(1);
  expect(() => finish(...records)).not.toThrow();
});

test('compaction may drop a record for a later committed one', () => {
  commit();
  const later = { ...right, value: 'three', offset: 9 };
  history.begin(2);
  history.attemptWrite(2, later);
  expect(() => finish(left, later)).not.toThrow();
});

const ANOMALIES: [name: string, verdict: string, ...steps: (() => void)[]][] = [
  ['an aborted or open read', 'nobody had asked', () => read(left)],
  ['an offset of an open transaction', 'nobody had asked', () => history.observeOffset('group', 1, -1)],
  [
    'a lost offset',
    'is lost',
    commit,
    () => history.observeOffset('group', -1, history.committedOffset('group')),
  ],
  ['a lost transaction', 'torn or lost', commit, () => finish()],
  ['a torn transaction', 'right lacks two', () => history.attemptCommit(1), () => finish(left)],
  [
    'a misreported commit',
    'was refused',
    () => history.attemptCommit(1),
    () => history.ruleOutCommit(1, 'its commit was refused'),
    () => read(left),
  ],
  ["a zombie's commit", 'been fenced', () => history.grantEpoch('writer', 1), commit],
  ['an epoch granted twice', 'Two producers', () => history.grantEpoch('writer', 0)],
  ['a last stable offset too far', 'had passed it', () => history.observeStableOffset('left', 6), commit],
  [
    'a skipped record',
    'skipped one',
    commit,
    () => history.observeRead('left', 0, 6, []),
    () => finish(left, right),
  ],
  ['a wrong offset', 'at both', commit, () => read({ ...left, offset: 0 })],
  [
    'a refused write in the log',
    'definite error',
    () => history.refuseWrite(left),
    () => history.observeFinalLog('left', [left]),
  ],
];

test.each(ANOMALIES)('%s is caught', (_, verdict, ...steps) => {
  expect(() => steps.forEach((step) => step())).toThrow(verdict);
});
