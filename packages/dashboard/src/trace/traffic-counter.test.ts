import { expect, test } from 'vitest';
import { MAX_CLIENTS, TrafficCounter } from './traffic-counter.ts';

const request = (timeMs, api, partitions, rest = {}) => ({
  timeMs,
  durationMs: 10,
  clientId: 'shop',
  outcome: 'answered',
  api,
  partitions,
  ...rest,
});

test('counts only the records that the client was told of', () => {
  const counter = new TrafficCounter();
  const batch = { recordCount: 5, offset: 0, endOffset: 5 };
  const error = 'NOT_LEADER_OR_FOLLOWER';
  counter.count(
    [
      request(98_000, 'Produce', [batch], { outcome: 'disconnected' }),
      request(98_100, 'Produce', [batch, { recordCount: 7, error }], { error }),
      request(98_995, 'Produce', [{ recordCount: 2 }], { outcome: 'unacknowledged' }),
      request(99_000, 'Fetch', [{ offset: 10, endOffset: 14 }, { offset: 3 }], { clientId: 'billing' }),
    ],
    100_500,
  );
  expect(counter.clients).toEqual([
    { clientId: 'shop', requests: 3, failures: 2, written: 7, read: 0, lastFailure: error },
    { clientId: 'billing', requests: 1, failures: 0, written: 0, read: 4, lastFailure: null },
  ]);
  expect(counter.samples(undefined).slice(-2)).toEqual([
    { atMs: 99_000, requests: 2, failures: 2, written: 5, read: 0 },
    { atMs: 100_000, requests: 2, failures: 0, written: 2, read: 4 },
  ]);
  expect(counter.samples('billing').at(-1)).toMatchObject({ written: 0, read: 4 });
});

test('keeps a minute and a bounded number of clients, and knows when that left some out', () => {
  const counter = new TrafficCounter();
  const many = Array.from({ length: MAX_CLIENTS + 1 }, (_, id) =>
    request(100_000, 'Metadata', [], { clientId: String(id) }),
  );
  counter.count(many, 100_500);
  expect([counter.clients.length, counter.isIncomplete]).toEqual([MAX_CLIENTS, true]);
  counter.count([], 161_000);
  expect([counter.clients.length, counter.isIncomplete]).toEqual([0, false]);
});
