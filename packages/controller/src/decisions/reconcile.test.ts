import { NO_LEADER } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { describe, expect, it } from 'vitest';
import { facts, partition } from '../test-support/partitions.ts';
import { electPreferredLeader, electUncleanLeader, startOver } from './leader-election.ts';
import { newPartition, ORIGIN_NOW, settledOn, withNextEpochs } from './partition.ts';
import { reassign } from './reassignment.ts';
import { reconcilePartition } from './reconcile.ts';

const decide = (state, known) => withNextEpochs(state, reconcilePartition(state, known), 3);
const leaderless = (fields) => partition({ leader: NO_LEADER, isr: [], ...fields });
const end = (lastBatchEpoch: number, endOffset: number) => ({ lastBatchEpoch, endOffset });

describe('reconcilePartition', () => {
  it('leaves a healthy partition alone', () => {
    const state = partition();
    expect(decide(state, facts({ 1: 'unconfirmed' }))).toBe(state);
  });

  it('starts a new partition at epoch 0, with its live replicas in sync', () => {
    const state = decide(newPartition(0, settledOn([3, 2, 1])), facts({ 3: 'dead' }));
    expect(state).toMatchObject({
      leader: 2,
      isr: [2, 1],
      eligibleLeaders: [],
      leaderEpoch: 0,
      partitionEpoch: 0,
      originVersion: ORIGIN_NOW,
    });
  });

  it("puts no broker in a new partition's ISR until it has acknowledged a push", () => {
    const state = newPartition(0, settledOn([1, 2]));
    expect(decide(state, facts({ 1: 'unconfirmed', 2: 'dead' }))).toBe(state);
    expect(decide(state, facts({ 1: 'unconfirmed' }))).toMatchObject({
      leader: 2,
      isr: [2],
      eligibleLeaders: [1],
    });
  });

  it('outlives the disk of the only replica that a new partition began with', () => {
    const created = decide(newPartition(0, settledOn([1, 2, 3])), facts({ 2: 'unconfirmed', 3: 'dead' }));
    const stored = { ...created, originVersion: 1 };
    expect(decide(stored, facts({ 1: 'missing', 3: 'dead' }))).toMatchObject({ leader: 2, isr: [2] });
    expect(decide(stored, facts({ 1: 'missing', 2: 'dead' }))).toMatchObject({ leader: 3, isr: [3] });
  });

  it('asks min.insync.replicas of the leader that a new partition gets', () => {
    const known = { ...facts({ 2: 'dead' }), minIsr: ({ leader }) => (leader === 1 ? 2 : 1) };
    expect(decide(newPartition(0, settledOn([1, 2])), known).eligibleLeaders).toEqual([2]);
  });

  it('waits for an absent replica of a new partition when the only one in sync has crashed', () => {
    const created = decide(newPartition(0, settledOn([1, 2])), facts({ 2: 'dead' }));
    const crashed = decide(created, facts({ 1: 'unclean', 2: 'dead' }));
    expect(decide(crashed, facts({ 2: 'dead' }, { logEnds: { 1: end(0, 5) } })).leader).toBe(NO_LEADER);
    expect(decide(crashed, facts()).leader).toBe(2);
  });

  it('lets go of a broker with empty directories, which takes the log of a new partition for lost', () => {
    const created = decide(newPartition(0, settledOn([1, 2])), facts({ 2: 'unconfirmed' }));
    expect(decide(created, facts({ 2: 'missing' }))).toMatchObject({
      leader: 1,
      eligibleLeaders: [],
      lastKnownMembers: [],
    });
  });

  it('elects from the ISR in assignment order, and bumps both epochs', () => {
    const state = decide(partition({ isr: [1, 3, 2] }), facts({ 1: 'dead' }));
    expect(state).toMatchObject({
      leader: 2,
      isr: [3, 2],
      leaderEpoch: 6,
      partitionEpoch: 9,
      controllerEpoch: 3,
    });
  });

  it('keeps the leader epoch when only a follower fails', () => {
    expect(decide(partition(), facts({ 3: 'dead' }))).toMatchObject({
      isr: [1, 2],
      leaderEpoch: 5,
      eligibleLeaders: [],
    });
  });

  it('elects no broker that has yet to acknowledge a push, even where unclean elections are on', () => {
    const state = decide(
      partition({ isr: [1, 2] }),
      facts({ 1: 'dead', 2: 'unconfirmed' }, { unclean: true }),
    );
    expect(state).toMatchObject({ leader: NO_LEADER, isr: [2], eligibleLeaders: [1] });
  });

  it('keeps eligible those who leave an ISR below its minimum, and elects them when it is empty', () => {
    const shrunk = decide(partition({ isr: [1, 2] }), facts({ 2: 'dead' }));
    expect(shrunk).toMatchObject({ isr: [1], eligibleLeaders: [2] });
    expect(decide(shrunk, facts({ 1: 'dead' }))).toMatchObject({ leader: 2, isr: [2], eligibleLeaders: [1] });
  });

  it('forgets eligible leaders once min.insync.replicas is lowered, even if the leader dies at that moment', () => {
    const state = decide(partition({ isr: [1], eligibleLeaders: [2] }), facts({ 1: 'dead' }, { minIsr: 1 }));
    expect(state).toMatchObject({ leader: NO_LEADER, eligibleLeaders: [1] });
  });

  it('lets go of a replica without a log only when there is a leader to copy from', () => {
    const state = leaderless({ eligibleLeaders: [1, 2] });
    expect(decide(state, facts({ 1: 'missing', 2: 'dead' }))).toMatchObject({ lastKnownMembers: [1] });
    expect(decide(state, facts({ 1: 'missing' }))).toMatchObject({ leader: 2, lastKnownMembers: [] });
  });

  it.each([
    ['the later epoch over the longer log', {}, { 1: end(2, 90), 2: end(3, 10), 3: end(3, 9) }, 2],
    ['nobody while a live member has yet to answer', {}, { 1: end(2, 9), 2: end(2, 9) }, NO_LEADER],
    ['from min.insync.replicas reports', { 3: 'dead' }, { 1: end(2, 8), 2: end(2, 9) }, 2],
    ['nobody from fewer', { 2: 'dead', 3: 'dead' }, { 1: end(2, 9) }, NO_LEADER],
    ['nobody if a report is only of having no log', { 2: 'missing', 3: 'dead' }, { 1: end(2, 9) }, NO_LEADER],
    ['the only one that has a log', { 1: 'missing', 2: 'missing' }, { 3: end(2, 9) }, 3],
  ])('after a crash of all, elects %s', (_, statuses, logEnds, leader) => {
    const state = decide(leaderless({ lastKnownMembers: [1, 2, 3] }), facts(statuses, { logEnds }));
    expect(state).toMatchObject({ leader, originVersion: 0 });
  });

  it('elects an out-of-sync replica only where that is allowed, and begins a new history', () => {
    const state = leaderless({ eligibleLeaders: [1] });
    expect(decide(state, facts({ 1: 'dead' }))).toBe(state);
    const expected = { leader: 2, isr: [2], eligibleLeaders: [], originVersion: ORIGIN_NOW };
    expect(decide(state, facts({ 1: 'dead' }, { unclean: true }))).toMatchObject(expected);
    expect(electUncleanLeader(state, facts({ 1: 'dead' }))).toMatchObject(expected);
  });

  it('takes leadership from a broker that is shutting down only if an in-sync replica can have it', () => {
    const known = facts({ 1: 'shutting-down', 2: 'shutting-down' });
    expect(decide(partition(), known)).toMatchObject({ leader: 3, isr: [3] });
    expect(decide(partition({ isr: [1, 2] }), known)).toMatchObject({ leader: 1, isr: [1] });
  });
});

describe('elections on request', () => {
  it.each([
    [electPreferredLeader, partition(), {}, ErrorCode.ELECTION_NOT_NEEDED],
    [
      electPreferredLeader,
      partition({ leader: 2, isr: [2, 3] }),
      {},
      ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
    ],
    [
      electPreferredLeader,
      partition({ leader: 2 }),
      { 1: 'unconfirmed' },
      ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
    ],
    [electUncleanLeader, partition(), {}, ErrorCode.ELECTION_NOT_NEEDED],
    [
      electUncleanLeader,
      leaderless({}),
      { 1: 'dead', 2: 'dead', 3: 'offline' },
      ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE,
    ],
  ])('are refused with the code of Kafka (%#)', (elect, state, statuses, errorCode) => {
    expect(elect(state, facts(statuses))).toMatchObject({ errorCode });
  });
});

describe('reassign', () => {
  const moving = { replicas: [4, 2, 3, 1], addingReplicas: [4], removingReplicas: [1] };

  it('replaces a reassignment under way, starting from the original replicas', () => {
    expect(reassign(partition({ ...moving, isr: [1, 2, 3, 4] }), [5, 2], facts())).toMatchObject({
      replicas: [5, 2, 3, 1],
      addingReplicas: [5],
      removingReplicas: [3, 1],
      isr: [1, 2, 3],
    });
  });

  it('moves leadership back when it is cancelled, unless too few of the old replicas have the data', () => {
    expect(reassign(partition({ ...moving, leader: 4, isr: [4, 3, 1] }), null, facts())).toMatchObject({
      leader: 3,
    });
    const refusal = { errorCode: ErrorCode.INVALID_REPLICA_ASSIGNMENT };
    expect(reassign(partition({ ...moving, leader: 3, isr: [4, 3] }), null, facts())).toMatchObject(refusal);
    expect(reassign(leaderless({ ...moving, eligibleLeaders: [4] }), null, facts())).toMatchObject(refusal);
  });

  it('does not complete while a replica that stays is out of sync', () => {
    const state = partition({ ...moving, isr: [1, 2, 4] });
    expect(decide(state, facts())).toBe(state);
  });
});

describe('startOver', () => {
  const state = leaderless({ lastKnownMembers: [1, 2] });

  it('gives a partition whose logs are gone to the replica that may still have some', () => {
    expect(startOver(state, facts({ 1: 'missing', 2: 'missing' }))).toMatchObject({ leader: 3, isr: [3] });
    expect(startOver(state, facts({ 1: 'missing', 2: 'missing', 3: 'missing' }))).toMatchObject({
      leader: 1,
    });
  });

  it.each([
    { 2: 'online' },
    { 2: 'dead' },
    { 2: 'unconfirmed' },
    { 2: 'offline' },
    { 2: 'missing', 3: 'dead' },
  ])('spares a partition whose records may come back: %o', (statuses) => {
    expect(startOver(state, facts({ 1: 'missing', ...statuses }))).toMatchObject({
      errorCode: ErrorCode.ELECTION_NOT_NEEDED,
    });
  });
});
