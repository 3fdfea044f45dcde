import { expect, test } from 'vitest';
import { awaitedBrokers } from './awaited-brokers.ts';
import { conditionOfCluster } from './cluster-condition.ts';

const RUNNING = { fault: null, status: 'running', isRegistered: true, isGone: false };
const DEAD = { ...RUNNING, status: 'down', isRegistered: false };
const JUST_DEAD = { ...RUNNING, status: 'down', isGone: true };
const PAUSED = { ...RUNNING, fault: 'paused', status: 'silent' };
const OUT_OF_REACH = { ...RUNNING, status: 'down' };
const WHOLE = {
  controllerId: 1,
  partitionCount: 6,
  arePartitionsStale: false,
  offlineCount: 0,
  electingCount: 0,
  underMinIsrCount: 0,
  underReplicatedCount: 0,
  defaultMinIsr: 2,
  damage: { replicas: [] },
};

test.each([
  ['Healthy', 'all is well', [RUNNING, RUNNING, RUNNING], {}],
  ['Healthy', 'a sole broker has no topic', [RUNNING], { partitionCount: 0 }],
  ['Failing over', 'a dead broker is still registered', [RUNNING, RUNNING, JUST_DEAD], {}],
  ['Failing over', 'a paused broker is still registered', [RUNNING, RUNNING, PAUSED], {}],
  ['Failing over', 'a controller is being elected', [RUNNING, RUNNING, DEAD], { controllerId: null }],
  ['Failing over', 'new leaders are not yet known', [RUNNING, DEAD], { offlineCount: 2, electingCount: 2 }],
  ['Degraded', 'the failover is over', [RUNNING, RUNNING, DEAD], { underReplicatedCount: 6 }],
  ['Degraded', 'one broker is only out of reach', [RUNNING, RUNNING, OUT_OF_REACH], {}],
  ['Refusing writes', 'an ISR is too small', [RUNNING, DEAD, DEAD], { underMinIsrCount: 6 }],
  ['Refusing writes', 'no topic could be written', [RUNNING, DEAD, DEAD], { partitionCount: 0 }],
  ['Unavailable', 'no replica can lead', [RUNNING, JUST_DEAD], { offlineCount: 3, electingCount: 2 }],
  ['Unavailable', 'the last broker has just died', [DEAD, JUST_DEAD], { offlineCount: 6, electingCount: 6 }],
  ['Unavailable', 'the last broker is paused', [DEAD, PAUSED], {}],
  ['No answer', 'every broker is out of reach', [OUT_OF_REACH, OUT_OF_REACH], {}],
  [
    'No answer',
    'the partitions cannot be read',
    [RUNNING, DEAD],
    { electingCount: 2, arePartitionsStale: true },
  ],
])('%s when %s', (condition, _, brokers, facts) => {
  expect(conditionOfCluster({ ...WHOLE, brokers, ...facts })).toBe(condition);
});

test('a partition waits for its eligible replicas, or else for the last known ones that are down', () => {
  const liveIds = new Set([1]);
  const state = { isr: [3], eligibleLeaders: [2], lastKnownMembers: [1, 4] };
  expect(awaitedBrokers(state, liveIds)).toEqual({ brokerIds: [2, 3], areEligible: true });
  expect(awaitedBrokers({ ...state, isr: [], eligibleLeaders: [] }, liveIds)).toEqual({
    brokerIds: [4],
    areEligible: false,
  });
});
