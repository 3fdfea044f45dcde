import { expect, it } from 'vitest';
import { Evidence } from './evidence.ts';
import { idOf } from './identity.ts';
import { Input } from './input.ts';
import { isUncommitted } from './story.ts';
import { judge } from './verdict.ts';

const fed = { id: 'a', key: 'a', partition: 0, offset: 5, timeMs: 0 };
const records = [{ key: 'a', value: '', headers: [] }];

function evidenceOf(input, ...requests) {
  const evidence = new Evidence({ input, output: 'out', match: 'key', expect: 'exactly-once' });
  evidence.runs.push({ startMs: 0 });
  if (input) evidence.fed.push(fed);
  for (const [index, each] of requests.entries())
    evidence.add({
      timeMs: index + 1,
      broker: 1,
      outcome: 'answered',
      transactionalIds: [],
      partitions: [],
      ...each,
    });
  return evidence;
}

const commit = (offset) => ({ api: 'OffsetCommit', partitions: [{ topic: 'in', partition: 0, offset }] });
const produce = (part, rest = {}) => ({
  api: 'Produce',
  acks: -1,
  partitions: [{ topic: 'out', partition: 0, records, ...part }],
  ...rest,
});

it('knows whether a restart would deliver a record again', () => {
  const evidence = evidenceOf('in', commit(5));
  expect(isUncommitted(evidence, fed)).toBe(true);
  evidence.add({ ...evidence.requests[0], ...commit(6), timeMs: 2 });
  expect(isUncommitted(evidence, fed)).toBe(false);
  expect(isUncommitted(evidenceOf('in'), fed)).toBeUndefined();
});

it('names an abort after which the consumer went on', () => {
  const transactionalIds = ['t'];
  const abort = { api: 'EndTxn', committed: false, transactionalIds };
  const evidence = evidenceOf('in', produce({ offset: 0 }, { transactionalIds }), abort);
  expect(judge(evidence, true)[0].cause).toContain('transaction was aborted');
});

it.each([
  [0, expect.stringContaining('took it for a repeat')],
  [1, undefined],
])('tells whether sequence number %i was taken', (sequence, cause) => {
  const batch = { offset: 0, producerId: 1, producerEpoch: 0, sequence: 0 };
  const other = produce({ ...batch, records: [{ ...records[0], key: 'b' }] });
  expect(judge(evidenceOf('in', other, produce({ ...batch, sequence })), true)[0].cause).toEqual(cause);
});

it('does not blame acks=1 for a broker that died before the write', () => {
  const evidence = evidenceOf('in', produce({ offset: 0 }, { acks: 1 }));
  evidence.brokerDeaths.push({ broker: 1, timeMs: 0 });
  expect(judge(evidence, true).map(({ kind, cause }) => [kind, cause])).toEqual([['lost', undefined]]);
});

it('does not blame a retry for a repeat if the first write was refused', () => {
  const refused = produce({ error: 'NOT_ENOUGH_REPLICAS' }, { fault: { action: 'error' } });
  const evidence = evidenceOf('in', refused, produce({ offset: 0 }), produce({ offset: 1 }));
  evidence.output = [0, 1].map((offset) => ({ id: 'a', partition: 0, offset }));
  expect(judge(evidence, true).map(({ kind, cause }) => [kind, cause])).toEqual([['repeated', undefined]]);
});

it('judges a producer whose many records all have one id', () => {
  const many = Array.from({ length: 150_000 }, () => records[0]);
  const evidence = evidenceOf(undefined, produce({ offset: 0, records: many }));
  evidence.output = many.map((_, offset) => ({ id: 'a', partition: 0, offset }));
  expect(judge(evidence, true)[0].story.at(-1)).toContain('stored 150000 times');
}, 60_000);

it('keeps every digit of a 64-bit id', () => {
  const value = '{"note": "a \\"1\\"", "price": -1.5e3, "id": 1234567890123456789}';
  expect(idOf({ key: null, value, headers: [] }, 'json:id')).toBe('1234567890123456789');
});

it('shows an input record that has no id', () => {
  const records = Array.from({ length: 24 }, () => '{"id": 1},');
  expect(() => new Input({ records, inputId: 'json:id' })).toThrow('and is: {"id": 1},');
});

it('has three batches for each fault of the longest schedule', () => {
  const input = new Input({ inputId: 'key' });
  expect(Array.from({ length: 1 + 9 * 3 }, () => input.takeBatch().length)).not.toContain(0);
});
