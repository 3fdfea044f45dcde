import { ErrorCode } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { facts, partition } from '../test-support/partitions.ts';
import { decideIsrChange } from './isr-change.ts';

const state = partition({ isr: [1, 2] });

function propose(isr: number[], { brokerEpoch = 100, statuses = {}, ...fields } = {}) {
  const members = isr.map((brokerId) => ({ brokerId, brokerEpoch }));
  const proposal = {
    topicId: 'id',
    partition: 0,
    leaderId: 1,
    leaderEpoch: 5,
    partitionEpoch: 8,
    isr: members,
    ...fields,
  };
  return decideIsrChange(state, proposal, facts(statuses), () => 100);
}

it('accepts an expansion, and a shrink that leaves the follower eligible', () => {
  expect(propose([1, 2, 3])).toMatchObject({ isr: [1, 2, 3] });
  expect(propose([1], { brokerEpoch: -1 })).toMatchObject({ isr: [1], eligibleLeaders: [2] });
});

it('answers the repeat of a request that succeeded with success', () => {
  expect(propose([2, 1], { partitionEpoch: 7 })).toBe(state);
});

it.each([
  ['NOT_CONTROLLER', [1], { leaderEpoch: 6 }],
  ['NOT_CONTROLLER', [1], { partitionEpoch: 9 }],
  ['FENCED_LEADER_EPOCH', [1], { leaderEpoch: 4 }],
  ['INVALID_UPDATE_VERSION', [1], { partitionEpoch: 7 }],
  ['INVALID_REQUEST', [1], { leaderId: 2 }],
  ['INVALID_REQUEST', [2], {}],
  ['INVALID_REQUEST', [1, 1], {}],
  ['INVALID_REQUEST', [1, 4], {}],
  ['INELIGIBLE_REPLICA', [1, 2, 3], { brokerEpoch: 99 }],
  ['INELIGIBLE_REPLICA', [1, 2, 3], { brokerEpoch: -1 }],
  ['INELIGIBLE_REPLICA', [1, 2, 3], { statuses: { 3: 'shutting-down' } }],
  ['INELIGIBLE_REPLICA', [1, 2, 3], { statuses: { 3: 'offline' } }],
])('answers %s to %j with %j', (error, isr, fields) => {
  expect(propose(isr, fields)).toMatchObject({ errorCode: ErrorCode[error] });
});
