import { describe, expect, it, vi } from 'vitest';
import { ErrorCode } from '@odradek/protocol';
import { dial } from '@odradek/rpc';
import { DescribeHighWatermarks, JoinFetchSession, OpenFetchSession } from '../peer-messages.ts';
import { batchOf } from '../test-support/test-broker.ts';
import { TestCluster, until } from '../test-support/test-cluster.ts';

const { NONE } = ErrorCode;
const hasValues = (broker, values) => until(async () => expect(await broker.values()).toEqual(values));

/** Broker `id` leads alone, unknown to the others, and writes records that they never get. */
async function leadAlone(cluster, id, ...values) {
  for (const broker of cluster.brokers.values()) broker.manager.fence();
  cluster.elect(id, { isr: [1, 2] }).push(id);
  cluster.broker(id).append(...values);
  await cluster.broker(id).log().whenWritten();
}

describe('a fetch session', () => {
  it('names only the partitions that have moved', async () => {
    const cluster = await TestCluster.start({ brokers: 2, partitions: 200 });
    const { workers, fetches } = cluster.broker(2);
    await cluster.broker(1).produce('warm', 7);
    fetches.length = 0;
    const answered = [];
    workers.onAnswer = ({ data }) => answered.push(...data);
    expect(await cluster.broker(1).produce('a', 7)).toBe(NONE);
    expect(fetches).toEqual([
      { positions: [{ slot: 7, fetchOffset: 2, lastFetchedEpoch: 0, logStartOffset: 0 }] },
    ]);
    expect(answered.map(({ slot }) => slot)).toEqual([7]);
  });

  it('loses no time when the follower has its push before the new leader', async () => {
    const cluster = await TestCluster.start();
    await cluster.broker(1).produce('a');
    const { fetches } = cluster.broker(3);
    cluster.elect(2).push(1, 3);
    await until(() => expect(fetches.at(-1).changes?.added).toMatchObject([{ leaderEpoch: 1 }]));
    await cluster.clock.advance(0);
    cluster.push(2);
    expect(await cluster.broker(2).produce('b')).toBe(NONE);
    expect(cluster.clock.monotonicMs()).toBe(0);
  });

  it('takes in a new partition without waiting out the fetch in flight', async () => {
    const cluster = await TestCluster.start({ brokers: 2 });
    await cluster.broker(1).produce('a');
    cluster.states.push({ ...cluster.states[0], partition: 1, originVersion: ++cluster.version });
    cluster.push();
    expect(await cluster.broker(1).produce('b', 1)).toBe(NONE);
  });

  it.each([
    ['fetches', (follower) => follower.sockets],
    ['answers', (follower) => follower.workers.sockets],
  ])('ends with the connection for its %s, and starts again', async (_, socketsOf) => {
    const cluster = await TestCluster.start({ brokers: 2 });
    const follower = cluster.broker(2);
    await cluster.broker(1).produce('a');
    const closings = [follower, follower.workers].map(({ sockets }) => vi.spyOn(sockets[0], 'destroy'));
    socketsOf(follower)[0].destroy();
    await until(() => expect(closings.map(({ mock }) => mock.calls.length)).not.toContain(0));
    cluster.broker(1).append('b');
    await cluster.advanceUntil(1, () => expect(follower.log().logEndOffset).toBe(2));
  });

  it('starts again when no answer comes in time', async () => {
    const cluster = await TestCluster.start({ brokers: 2, settings: { replicaSocketTimeoutMs: 5000 } });
    const follower = cluster.broker(2);
    await cluster.broker(1).produce('a');
    follower.workers.sockets[0].pause();
    cluster.broker(1).append('b');
    await cluster.advanceUntil(100, () => expect(follower.log().logEndOffset).toBe(2));
    expect(cluster.clock.monotonicMs()).toBeGreaterThanOrEqual(5500);
  });

  it('is joined only once, and only by the process that opened it', async () => {
    const { info, platform } = (await TestCluster.start({ brokers: 1 })).broker(1);
    const connect = (incarnationId) => {
      const credentials = { clusterId: 'c', brokerId: 2, incarnationId, clusterSecret: 's' };
      return dial(platform, { address: info.replicationEndpoint, credentials, brokerId: 1, timeoutMs: 1000 });
    };
    const isAdmitted = async (incarnationId, id) => {
      const connection = await connect(incarnationId);
      connection.notify(JoinFetchSession, id);
      await connection.request(DescribeHighWatermarks, [], 1000).catch(() => undefined);
      return connection.isOpen;
    };
    const sessionId = await (await connect('own')).request(OpenFetchSession, null, 1000);
    expect(await isAdmitted('other', sessionId)).toBe(false);
    expect(await isAdmitted('own', sessionId + 1)).toBe(false);
    expect(await isAdmitted('own', sessionId)).toBe(true);
    expect(await isAdmitted('own', sessionId)).toBe(false);
  });

  it('brings the high watermark soon after the last record', async () => {
    const cluster = await TestCluster.start();
    await cluster.broker(1).produce('a');
    await cluster.clock.advance(25);
    await until(() => expect([2, 3].map((id) => cluster.broker(id).log().highWatermark)).toEqual([1, 1]));
  });

  it('serves every partition in turn when each batch exceeds the limits', async () => {
    const settings = { replicaFetchMaxBytes: 10, replicaFetchResponseMaxBytes: 10 };
    const cluster = await TestCluster.start({ brokers: 2, partitions: 5, settings });
    const writes = [0, 0, 0, 1, 2, 3, 4].map((partition) => cluster.broker(1).produce('x', partition));
    expect(await Promise.all(writes)).toEqual(Array(7).fill(NONE));
  });

  it('waits for replica.fetch.min.bytes', async () => {
    const cluster = await TestCluster.start({ brokers: 2, settings: { replicaFetchMinBytes: 1000 } });
    await until(() => expect(cluster.broker(1).leader().leadership.follower(2).endOffset).toBe(0));
    cluster.broker(1).append('small');
    await cluster.clock.advance(10);
    expect(await cluster.broker(1).metric('replicationbytesout_total')).toBe(0);
    cluster.broker(1).append('x'.repeat(1000));
    await cluster.clock.advance(10);
    await until(() => expect(cluster.broker(2).log().logEndOffset).toBe(2));
  });
});

describe('truncation', () => {
  it('makes logs equal after two replicas have led by turns (KAFKA-6361)', async () => {
    const cluster = await TestCluster.start({ brokers: 2 });
    await cluster.broker(1).produce('shared');
    await leadAlone(cluster, 1, 'a1', 'a2');
    await leadAlone(cluster, 2, 'b1');
    await leadAlone(cluster, 1, 'a3');
    await leadAlone(cluster, 2, 'b2', 'b3', 'b4');
    cluster.push();
    await hasValues(cluster.broker(1), ['shared', 'b1', 'b2', 'b3', 'b4']);
  });

  it('happens though the follower never saw the leader change (KAFKA-7164)', async () => {
    const cluster = await TestCluster.start({ brokers: 2 });
    for (const value of ['kept', 'lost']) await cluster.broker(1).produce(value);
    cluster.elect(2).push(1);
    cluster.broker(1).log().truncateTo(1);
    cluster.elect(1).push(1);
    cluster.broker(1).append('new');
    await until(async () =>
      expect(await cluster.broker(2).metric('replicafetchermanager_failedpartitionscount')).toBe(1),
    );
    cluster.push(2);
    await hasValues(cluster.broker(2), ['kept', 'new']);
    expect(await cluster.broker(2).metric('replicafetchermanager_failedpartitionscount')).toBe(0);
  });

  it('is not hindered by epochs in which nothing was written (KAFKA-10706)', async () => {
    const cluster = await TestCluster.start({ brokers: 2 });
    await leadAlone(cluster, 1, 'a');
    await leadAlone(cluster, 2);
    await leadAlone(cluster, 1, 'b');
    await leadAlone(cluster, 2);
    cluster.elect(1).push();
    await hasValues(cluster.broker(2), ['a', 'b']);
    expect(cluster.broker(2).log().lastBatchEpoch).toBe(3);
  });

  it('comes before any progress or high watermark is counted (KAFKA-13141, KAFKA-14704)', async () => {
    const cluster = await TestCluster.start({ brokers: 2 });
    await leadAlone(cluster, 2, 'x', 'y', 'z');
    await leadAlone(cluster, 1, 'a', 'b', 'c');
    const follower = cluster.broker(2);
    follower.workers.onAnswer = ({ refusals }) => refusals && follower.workers.hold();
    cluster.push();
    await until(() => expect(follower.workers.held).toHaveLength(1));
    expect(cluster.broker(1).leader().leadership.follower(2).endOffset).toBe(-1);
    expect([cluster.broker(1).log().highWatermark, follower.log().highWatermark]).toEqual([0, 0]);
    follower.workers.release();
    await hasValues(follower, ['a', 'b', 'c']);
  });

  it('is dropped for a partition that was removed while the answer was in flight (KAFKA-13207)', async () => {
    const cluster = await TestCluster.start({ brokers: 2 });
    await leadAlone(cluster, 2, 'x');
    await leadAlone(cluster, 1, 'a');
    const follower = cluster.broker(2);
    follower.workers.onAnswer = ({ refusals }) => refusals && follower.workers.hold();
    cluster.push();
    await until(() => expect(follower.workers.held).toHaveLength(1));
    follower.workers.onAnswer = undefined;
    cluster.elect(2).push();
    follower.workers.release();
    await hasValues(cluster.broker(1), ['x']);
    expect(await follower.values()).toEqual(['x']);
  });

  it("restarts a log at the leader's start, with a high watermark to match (KAFKA-9491)", async () => {
    const cluster = await TestCluster.start({ brokers: 2 });
    await cluster.broker(1).produce('a');
    await cluster.stopBroker(2);
    cluster.change({ isr: [1] }).push();
    for (const value of 'bcd') await cluster.broker(1).produce(value);
    cluster.broker(1).leader().deleteRecordsBefore(4);
    const follower = await cluster.startBroker(2);
    cluster.push();
    await until(() => expect(cluster.states[0].isr).toEqual([1, 2]));
    cluster.elect(2).push(2);
    expect(follower.log()).toMatchObject({ logStartOffset: 4, highWatermark: 4, logEndOffset: 4 });
  });
});

describe('a limit', () => {
  it.each(['replicaFetchMaxBytes', 'replicaFetchResponseMaxBytes'])(
    'of zero in %s still lets one batch through at a time',
    async (setting) => {
      const cluster = await TestCluster.start({ brokers: 2, settings: { [setting]: 0 } });
      cluster.broker(1).append('a', 'b');
      await hasValues(cluster.broker(2), ['a', 'b']);
    },
  );

  it('beyond what a message between brokers can hold is lowered', async () => {
    const settings = { replicaFetchMaxBytes: 2 ** 30, replicaFetchResponseMaxBytes: 2 ** 30 };
    const cluster = await TestCluster.start({ brokers: 2, settings });
    const read = vi.spyOn(cluster.broker(1).log(), 'read');
    await cluster.broker(1).produce('a');
    expect(read.mock.calls[0][2]).toBe(128 * 1024 * 1024);
  });
});

describe("a leader's log start inside a batch", () => {
  it('is kept by a follower whose empty log starts there already', async () => {
    const cluster = await TestCluster.start({ brokers: 2, state: { isr: [1] } });
    const [leader, follower] = [cluster.broker(1), cluster.broker(2)];
    follower.manager.fence();
    await leader
      .leader()
      .awaitCommitted(leader.leader().append(batchOf('a', 'b', 'c'), 1).lastOffset + 1, 1000);
    leader.leader().deleteRecordsBefore(2);
    follower.log().truncateFullyAndStartAt(2);
    cluster.push();
    await until(() => expect(follower.log().logEndOffset).toBe(3));
    expect(follower.log().logStartOffset).toBe(2);
  });
});

describe('a failure', () => {
  it('of a CRC appends nothing, and is tried again after the back-off', async () => {
    const cluster = await TestCluster.start({ brokers: 2, partitions: 2 });
    const batch = batchOf('a');
    cluster.broker(1).leader().append(batch, 1);
    cluster.broker(1).log().writeNow();
    batch[batch.length - 2] ^= 1;
    expect(await cluster.broker(1).produce('other', 1)).toBe(NONE);
    expect(cluster.broker(2).log().logEndOffset).toBe(0);
    batch[batch.length - 2] ^= 1;
    await cluster.clock.advance(1000);
    await hasValues(cluster.broker(2), ['a']);
  });

  it('of one partition leaves the others running, until a new epoch brings it back', async () => {
    const cluster = await TestCluster.start({ brokers: 2, partitions: 2 });
    const follower = cluster.broker(2);
    vi.spyOn(follower.log(), 'appendAsFollower').mockImplementationOnce(() => {
      throw new Error('unexpected');
    });
    cluster.broker(1).append('a');
    expect(await cluster.broker(1).produce('other', 1)).toBe(NONE);
    follower.reconfigure({ replicaFetcherCount: 2 });
    expect(follower.manager.describe().replicaFetcherManager.failedPartitions).toEqual(['t-0']);
    cluster.elect(1).push();
    await hasValues(follower, ['a']);
  });
});

describe.each(['leader', 'follower'])('the %s throttle', (side) => {
  const options = {
    brokers: 2,
    config: { [`${side}.replication.throttled.replicas`]: side === 'leader' ? '0:1' : '0:2' },
    settings: { [`${side}ThrottleBytesPerSecond`]: 1000, replicaFetchMaxBytes: 1000 },
  };
  const value = 'x'.repeat(900);

  it('holds a replica that is catching up to the rate', async () => {
    const cluster = await TestCluster.start({ ...options, state: { replicas: [1], isr: [1] } });
    for (let count = 0; count < 20; count++) await cluster.broker(1).produce(value);
    cluster.elect(1, { replicas: [1, 2], addingReplicas: [2] }).push();
    await until(() => expect(cluster.broker(2).log().logEndOffset).toBe(1));
    expect(await cluster.broker(2).metric('replicafetchermanager_maxlag')).toBe(19);
    await cluster.advanceUntil(250, () => expect(cluster.broker(2).log().logEndOffset).toBe(20));
    expect(cluster.clock.monotonicMs()).toBeGreaterThan(17_000);
  });

  it('never holds one that is in sync', async () => {
    const cluster = await TestCluster.start(options);
    for (let count = 0; count < 20; count++) expect(await cluster.broker(1).produce(value)).toBe(NONE);
  });
});
