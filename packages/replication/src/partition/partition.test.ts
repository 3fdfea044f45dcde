import { describe, expect, it } from 'vitest';
import { deferred } from '@odradek/platform';
import { ErrorCode, ListOffsetsTimestamp } from '@odradek/protocol';
import { TestCluster, until } from '../test-support/test-cluster.ts';
import { DelayedOperation } from './delayed-operation.ts';
import { offsetForTimestamp } from './offset-lookup.ts';

const { NONE } = ErrorCode;
const minIsrTwo = { 'min.insync.replicas': '2' };
const failure = (errorCode) => ({ errorCode, partitionEpoch: -1, isr: [] });
const isrOf = (cluster, id = 1) => cluster.broker(id).leader().leadership.isr;
const codeOf = (code) => expect.objectContaining({ code });

/** All have the first record, and then one broker stops hearing from the leader. */
async function startWithStalled(id, options = {}) {
  const cluster = await TestCluster.start(options);
  expect(await cluster.broker(1).produce('first')).toBe(NONE);
  cluster.broker(id).workers.hold();
  return cluster;
}

describe('acks=all', () => {
  it('waits for every member of the ISR', async () => {
    const cluster = await startWithStalled(3);
    const outcome = cluster.broker(1).produce('second');
    await until(() => expect(cluster.broker(1).leader().leadership.follower(2).endOffset).toBe(2));
    expect(cluster.broker(1).log().highWatermark).toBe(1);
    cluster.broker(3).workers.release();
    expect(await outcome).toBe(NONE);
    expect(await cluster.broker(3).values()).toEqual(['first', 'second']);
  });

  it('times out', async () => {
    const cluster = await startWithStalled(3);
    const outcome = cluster.broker(1).leader().awaitCommitted(cluster.broker(1).append('x'), 100);
    await cluster.clock.advance(100);
    expect(await outcome).toBe(ErrorCode.REQUEST_TIMED_OUT);
  });

  it('is answered by a confirmed shrink, with no further traffic (KAFKA-13091)', async () => {
    const cluster = await startWithStalled(3);
    const confirmed = deferred();
    cluster.answerIsrChange = (change) => confirmed.promise.then(() => cluster.storeIsr(change));
    const outcome = cluster.broker(1).produce('second');
    await until(() => expect(cluster.broker(1).leader().leadership.follower(2).endOffset).toBe(2));
    await cluster.advanceUntil(5000, () => expect(cluster.isrRequests).toHaveLength(1));
    expect(cluster.broker(1).log().highWatermark).toBe(1);
    confirmed.resolve();
    expect(await outcome).toBe(NONE);
    expect(await cluster.broker(1).metric('isrshrinks_total')).toBe(1);
    expect(await cluster.broker(1).metric('underreplicatedpartitions')).toBe(1);
  });

  it('survives a new epoch of the same leader', async () => {
    const cluster = await startWithStalled(3);
    const outcome = cluster.broker(1).produce('second');
    cluster.elect(1, { isr: [1, 2] }).push(1, 2);
    await cluster.stopBroker(3);
    expect(await outcome).toBe(NONE);
  });

  it.each([
    ['another is elected', (cluster) => cluster.elect(2).push(1)],
    [
      'the replica is reassigned (KAFKA-9198)',
      (cluster) => cluster.elect(2, { replicas: [2, 3], isr: [2, 3] }).push(1),
    ],
    ['the broker is fenced', (cluster) => cluster.broker(1).manager.fence()],
  ])('ends at once when %s', async (_name, takeLeadership) => {
    const cluster = await startWithStalled(3);
    const outcome = cluster.broker(1).produce('second');
    takeLeadership(cluster);
    expect(await outcome).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
    expect(() => cluster.broker(1).leader()).toThrow(codeOf(ErrorCode.NOT_LEADER_OR_FOLLOWER));
  });
});

describe('below min.insync.replicas', () => {
  it('fails waiting writes, refuses new ones, and hides acks=1 until a follower is back', async () => {
    const cluster = await startWithStalled(2, { brokers: 2, config: minIsrTwo });
    const leader = cluster.broker(1);
    const outcome = leader.produce('second');
    cluster.change({ isr: [1] });
    const { answerIsrChange } = cluster;
    const readmitted = deferred();
    cluster.answerIsrChange = (change) => readmitted.promise.then(() => answerIsrChange(change));
    cluster.push();
    expect(await outcome).toBe(ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND);
    expect(() => leader.produce('refused')).toThrow(codeOf(ErrorCode.NOT_ENOUGH_REPLICAS));
    leader.append('third');
    cluster.broker(2).workers.release();
    await until(() => expect(leader.leader().leadership.follower(2).endOffset).toBe(3));
    expect(leader.log().highWatermark).toBe(1);
    expect(await leader.metric('underminisrpartitioncount')).toBe(1);

    readmitted.resolve();
    await until(() => expect(leader.log().highWatermark).toBe(3));
    expect(await leader.metric('isrexpands_total')).toBe(1);
  });

  it('thaws when the setting is lowered', async () => {
    const cluster = await TestCluster.start({ brokers: 2, config: minIsrTwo });
    await cluster.stopBroker(2);
    cluster.change({ isr: [1] }).push();
    cluster.broker(1).append('a');
    await cluster.broker(1).log().whenWritten();
    expect(cluster.broker(1).log().highWatermark).toBe(0);
    cluster.config = {};
    cluster.push();
    expect(cluster.broker(1).log().highWatermark).toBe(1);
  });
});

describe('the ISR', () => {
  it('keeps a follower of a partition that was long idle, and is then written to', async () => {
    const cluster = await TestCluster.start({ brokers: 2 });
    await cluster.broker(1).produce('first');
    const { workers, fetches } = cluster.broker(2);
    await cluster.advanceUntil(10_000, () => expect(cluster.clock.monotonicMs()).toBeGreaterThan(100_000));
    const fetchCount = fetches.length;
    await cluster.advanceUntil(100, () => expect(fetches.length).toBeGreaterThan(fetchCount + 2));
    workers.hold();
    cluster.broker(1).append('second');
    await cluster.clock.advance(20_000);
    expect(cluster.isrRequests).toEqual([]);
    await cluster.advanceUntil(5000, () => expect(isrOf(cluster)).toEqual([1]));
  });

  it("is expanded for many partitions in one request, with the followers' broker epochs", async () => {
    const cluster = await TestCluster.start({ brokers: 2, partitions: 50, state: { isr: [1] } });
    await until(() => expect(cluster.states.map(({ isr }) => isr.length)).toEqual(Array(50).fill(2)));
    expect(cluster.isrRequests).toHaveLength(1);
    expect(cluster.isrRequests[0][0].isr).toEqual(
      [1, 2].map((brokerId) => ({ brokerId, brokerEpoch: cluster.broker(brokerId).info.epoch })),
    );
  });

  it('does not take a broker back on the strength of its previous life (KIP-903)', async () => {
    const cluster = await startWithStalled(2, { brokers: 2 });
    const restarted = cluster.broker(2);
    restarted.info = { ...restarted.info, epoch: 100 };
    cluster.change({ isr: [1] }).push(1);
    await cluster.clock.advance(1000);
    expect(cluster.isrRequests).toEqual([]);
    cluster.push(2);
    restarted.workers.release();
    await until(() => expect(isrOf(cluster)).toEqual([1, 2]));
    expect(cluster.isrRequests[0][0].isr[1]).toEqual({ brokerId: 2, brokerEpoch: 100 });
  });

  it.each([
    [
      'a lost reply (KAFKA-14144)',
      (cluster, change) => (cluster.storeIsr(change), Promise.reject(new Error('lost'))),
    ],
    ['a deposed controller (KAFKA-14154)', async () => failure(ErrorCode.NOT_CONTROLLER)],
  ])('change is held and sent again after %s', async (_name, firstAnswer) => {
    const cluster = await TestCluster.start({ brokers: 2, state: { isr: [1] } });
    cluster.answerIsrChange = async (change) =>
      cluster.isrRequests.length === 1 ? firstAnswer(cluster, change) : cluster.storeIsr(change);
    await until(() => expect(cluster.isrRequests).toHaveLength(1));
    expect(cluster.broker(1).leader().leadership).toMatchObject({ isr: [1], maximalIsr: [1, 2] });
    await cluster.advanceUntil(50, () => expect(isrOf(cluster)).toEqual([1, 2]));
    expect(cluster.isrRequests[1]).toEqual(cluster.isrRequests[0]);
  });

  it('change is withdrawn if the member is ineligible, and proposed again though the partition is idle', async () => {
    const cluster = await TestCluster.start({ brokers: 2, state: { isr: [1] } });
    cluster.answerIsrChange = async (change) =>
      cluster.isrRequests.length === 1 ? failure(ErrorCode.INELIGIBLE_REPLICA) : cluster.storeIsr(change);
    await until(() => expect(cluster.isrRequests).toHaveLength(1));
    expect(cluster.broker(1).leader().leadership.maximalIsr).toEqual([1]);
    await cluster.advanceUntil(50, () => expect(isrOf(cluster)).toEqual([1, 2]));
  });

  it('change with a stale partition epoch stays pending until the push', async () => {
    const cluster = await TestCluster.start({ brokers: 2, state: { isr: [1] } });
    cluster.change({});
    await until(() => expect(cluster.isrRequests).toHaveLength(1));
    await cluster.clock.advance(400);
    expect(cluster.isrRequests).toHaveLength(1);
    expect(cluster.broker(1).leader().leadership.maximalIsr).toEqual([1, 2]);
    cluster.push();
    await until(() => expect(isrOf(cluster)).toEqual([1, 2]));
  });

  it("is not rolled back by a push older than the controller's answer", async () => {
    const cluster = await TestCluster.start({ brokers: 2, state: { isr: [1] } });
    const older = structuredClone(cluster.snapshot());
    await until(() => expect(isrOf(cluster)).toEqual([1, 2]));
    cluster.broker(1).apply(older);
    expect(isrOf(cluster)).toEqual([1, 2]);
  });
});

it('gives no end offset until a new leader has heard from its followers (KIP-207)', async () => {
  const cluster = await startWithStalled(3);
  const latest = () => offsetForTimestamp(cluster.broker(2).leader(), ListOffsetsTimestamp.LATEST);
  cluster.elect(2).push();
  await expect(latest()).rejects.toEqual(codeOf(ErrorCode.OFFSET_NOT_AVAILABLE));
  cluster.broker(3).workers.release();
  await until(async () => expect(await latest()).toMatchObject({ offset: 1, leaderEpoch: 1 }));
});

it('finishes deleting records when every live replica has', async () => {
  const cluster = await TestCluster.start();
  for (const value of 'abc') await cluster.broker(1).produce(value);
  await cluster.stopBroker(3);
  const partition = cluster.broker(1).leader();
  const outcomes = [];
  const operation = new DelayedOperation(cluster.clock);
  partition.deleteRecordsBefore(2);
  operation.add(partition, 'deleted', 2, (errorCode) => outcomes.push(errorCode));
  await until(() => expect(partition.leadership.follower(2).logStartOffset).toBe(2));
  expect(outcomes).toEqual([]);
  cluster.change({ isr: [1, 2] }).push();
  expect(await operation.complete(1000, outcomes)).toEqual([NONE]);
  expect(await cluster.broker(2).values()).toEqual(['c']);
});
