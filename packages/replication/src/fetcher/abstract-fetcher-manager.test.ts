import { ErrorCode } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { TestCluster, until } from '../test-support/test-cluster.ts';
import { fetcherIdOf } from './abstract-fetcher-manager.ts';

const threadsOf = (broker) => broker.manager.describe().replicaFetcherManager.threads;

it.each([
  ['test', 0, 1, 2],
  ['orders', 7, 1, 2],
  ['payments', 3, 2, 2],
  ['__consumer_offsets', 49, 1, 2],
  ['polygenelubricants', 0, 0, 0],
])("gives %s-%i Kafka's fetcher id", (topic, partition, ofThree, ofFour) => {
  expect([3, 4].map((count) => fetcherIdOf(topic, partition, count))).toEqual([ofThree, ofFour]);
});

it('puts every partition on its computed thread after a resize, with several sources (KAFKA-13772)', async () => {
  const cluster = await TestCluster.start({ partitions: 24, state: { leader: 3 } });
  const follower = cluster.broker(3);
  const partitions = cluster.states.map(({ partition }) => follower.leader(partition));
  const leaderOf = (partition) => (partition < 12 ? 1 : 2);
  cluster.elect(1);
  cluster.states = cluster.states.map((state) => ({ ...state, leader: leaderOf(state.partition) }));
  cluster.push();
  const manager = follower.manager.replicaFetcherManager;

  for (const size of [2, 4, 3, 1]) {
    const writes = partitions.map(({ partition }) =>
      cluster.broker(leaderOf(partition)).produce('x', partition),
    );
    follower.reconfigure({ replicaFetcherCount: size });
    for (const partition of partitions) {
      expect(manager.getFetcher(partition)).toMatchObject({
        fetcherId: fetcherIdOf('t', partition.partition, size),
        sourceBroker: { id: leaderOf(partition.partition) },
      });
    }
    expect(threadsOf(follower)).toHaveLength(2 * size);
    expect(follower.workers.running.size).toBe(size);
    expect(await Promise.all(writes)).toEqual(Array(24).fill(ErrorCode.NONE));
  }
});

it('counts a dead thread, and replaces it after the back-off', async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  const follower = cluster.broker(2);
  await cluster.broker(1).produce('a');
  follower.workers.running.get('fetcher-0')(new Error('crashed'));
  const outcome = cluster.broker(1).produce('b');
  await until(async () => expect(await follower.metric('replicafetchermanager_deadthreadcount')).toBe(1));
  await cluster.clock.advance(1000);
  expect(await outcome).toBe(ErrorCode.NONE);
  expect(await follower.metric('replicafetchermanager_deadthreadcount')).toBe(0);
});

it('follows a leader to its new address', async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  await cluster.broker(1).produce('a');
  await cluster.stopBroker(1);
  await cluster.startBroker(1);
  cluster.push();
  expect(await cluster.broker(1).produce('b')).toBe(ErrorCode.NONE);
});

it('ends idle threads and keeps their worker', async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  expect(threadsOf(cluster.broker(2))).toMatchObject([
    { name: 'ReplicaFetcherThread-0-1', partitionCount: 1 },
  ]);
  cluster.elect(2).push();
  expect(threadsOf(cluster.broker(2))).toEqual([]);
  expect(cluster.broker(2).workers.running.size).toBe(1);
  expect(await cluster.broker(2).metric('replicafetchermanager_minfetchrate')).toBe(0);
});

it('cuts a log back when it is marked for truncation, and fetches the rest again', async () => {
  const cluster = await TestCluster.start({ brokers: 2, state: { leader: 2 } });
  const follower = cluster.broker(2);
  const partition = follower.leader();
  cluster.elect(1).push();
  for (const value of 'abc') await cluster.broker(1).produce(value);
  follower.manager.replicaFetcherManager.markPartitionsForTruncation(1, partition, 1);
  expect(follower.log().logEndOffset).toBe(1);
  await until(async () => expect(await follower.values()).toEqual(['a', 'b', 'c']));
});

it("reports the slowest thread's fetch rate, which decays when it stalls", async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  const rate = () => cluster.broker(2).metric('replicafetchermanager_minfetchrate');
  for (let count = 0; count < 20; count++) await cluster.broker(1).produce('x');
  expect(await rate()).toBeGreaterThan(20);
  cluster.broker(2).workers.hold();
  await cluster.clock.advance(60_000);
  expect(await rate()).toBeLessThan(1);
});
