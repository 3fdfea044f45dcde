import { expect, test } from 'vitest';
import { readCoordinators } from './coordinators.ts';
import type { Readings } from './readings.ts';

/** Each broker's status, and the state of each partition that it claims. */
function read(leaders: (number | null)[], ...brokers: [string, Record<number, string>?][]) {
  const readings = {
    partitions: new Map(leaders.map((leader, partition) => [partition, { topic: 't', partition, leader }])),
    brokers: brokers.map(([status, states], index) => ({
      registration: { id: index + 1 },
      status,
      detail: states && {
        atMs: 0,
        groups: {
          partitions: Object.entries(states).map(([key, state]) => ({ partition: Number(key), state })),
        },
      },
    })),
  };
  return readCoordinators(readings as unknown as Readings, 't', 'groups', ({ groups }) => groups);
}

test('a dead broker hides nothing once its partitions have moved and loaded', () => {
  expect(read([1, 1], ['running', { 0: 'active', 1: 'active' }], ['down']).unread()).toEqual([]);
});

test('accounts for each partition that no coordinator speaks for', () => {
  const coordinators = read(
    [1, 1, 2, 2, null, 1],
    ['running', { 0: 'active', 1: 'loading', 5: 'failed' }],
    ['silent'],
  );
  expect(coordinators.unread()).toEqual([
    'The groups in 1 of the 6 partitions of t: broker 1 is taking them over.',
    'The groups in 2 of the 6 partitions of t: broker 2 does not answer.',
    'The groups in 1 of the 6 partitions of t: there is no leader, and so no coordinator.',
    'The groups in 1 of the 6 partitions of t: broker 1 failed to load them.',
  ]);
  // The hashes of these keys are 48 and 50.
  expect([coordinators.unread('0'), coordinators.unread('2')]).toEqual([
    [],
    ['The groups in t-2: broker 2 does not answer.'],
  ]);
});

test('does not believe a coordinator that has been replaced', () => {
  const { isCoordinator } = read([2], ['running', { 0: 'active' }], ['running', { 0: 'active' }]);
  expect([isCoordinator(1, 'g'), isCoordinator(2, 'g')]).toEqual([false, true]);
});

test('knows nothing while no broker answers', () => {
  expect(read([], ['down']).unread()).toEqual(['Any groups: no broker can be read.']);
});

test('does not take one coordinator for all while the partitions are not described', () => {
  expect(read([], ['running', { 0: 'active' }], ['down']).unread()).toEqual([
    'The groups of the brokers that do not answer: no broker has described t.',
  ]);
  expect(read([], ['running', {}], ['down']).unread()).toEqual([]);
});
