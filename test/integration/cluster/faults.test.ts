import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { createClusterHandle, startBackend, type Broker, type Cluster } from '@odradek/cluster';
import { buildBatch, ErrorCode, ListGroupsApi, ProduceApi } from '@odradek/protocol';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { connectTo, endOffset, metadataOf, produce } from './support.ts';

const overrides = {
  'zookeeper.session.timeout.ms': 2000,
  'replica.lag.time.max.ms': 1500,
  'replica.fetch.wait.max.ms': 200,
  'auto.leader.rebalance.enable': false,
};
const topics = [{ name: 'orders' }];

const ordersPartition = async (broker: Broker) => (await metadataOf(broker)).partitionsOf('orders')[0];

async function expectDropped(cluster: Cluster, dropped: Broker): Promise<void> {
  const witness = cluster.brokers.find((broker) => broker !== dropped);
  await eventually(async () => expect((await metadataOf(witness)).brokerIds).not.toContain(dropped.id));
}

describe('faults', () => {
  let cluster: Cluster;
  let leader: Broker;
  /** Neither the leader nor the controller. */
  let follower: Broker;

  beforeAll(async () => {
    cluster = await startTestCluster({
      topics,
      logDirectories: 2,
      failoverMode: 'session-timeout',
      overrides,
    });
  });

  beforeEach(async () => {
    await cluster.reset();
    const controller = await cluster.controller();
    leader = await cluster.leader('orders', 0);
    follower = cluster.brokers.find((broker) => broker !== leader && broker !== controller);
  });

  it('a one-way cut from a leader drops the follower from the ISR until it heals', async () => {
    await cluster.cut(leader, follower, { oneWay: true });
    await produce(cluster, 'orders', ['one']);
    await eventually(async () => expect((await ordersPartition(leader)).isrNodes).not.toContain(follower.id));
    await expect(cluster.waitUntilHealthy({ timeoutMs: 0 })).rejects.toThrow(`broker ${follower.id}`);

    await cluster.heal(leader, follower);
    await cluster.waitUntilHealthy();
    expect((await ordersPartition(leader)).isrNodes).toContain(follower.id);
  });

  it('a cut to ZooKeeper expires the session, and the broker rejoins without a restart', async () => {
    const { pid } = follower;
    await cluster.cut(follower, 'zookeeper');
    await expectDropped(cluster, follower);
    await cluster.heal();
    await cluster.waitUntilHealthy();
    expect([follower.pid, (await metadataOf(follower)).brokerIds]).toEqual([pid, [1, 2, 3]]);
  });

  it('a cut to clients silences old and new connections, and nothing else', async () => {
    const connection = await connectTo(leader.address);
    await cluster.cut('clients', leader);
    let isAnswered = false;
    const answer = connection.send(ListGroupsApi, {}).finally(() => (isAnswered = true));
    await expect(connectTo(leader.address, 300)).rejects.toMatchObject({ code: 'ETIMEDOUT' });
    await cluster.waitUntilHealthy();
    expect(isAnswered).toBe(false);

    await cluster.heal();
    expect((await answer).errorCode).toBe(ErrorCode.NONE);
  });

  it('latency delays clients, and replication', async () => {
    const elapsedMs = async (work: () => Promise<unknown>) => {
      const startedAtMs = performance.now();
      await work();
      return performance.now() - startedAtMs;
    };
    const connection = await connectTo(leader.address);
    await cluster.addLatency('clients', leader, 150);
    expect(await elapsedMs(() => connection.send(ListGroupsApi, {}))).toBeGreaterThanOrEqual(300);

    await cluster.heal();
    await cluster.addLatency(leader, 'brokers', 200);
    expect(await elapsedMs(() => produce(cluster, 'orders', ['one']))).toBeGreaterThanOrEqual(400);
  });

  it('an injected error answers so many requests, across the brokers or at one', async () => {
    const connections = await Promise.all(cluster.brokers.map(({ address }) => connectTo(address)));
    const askAll = async () =>
      (await Promise.all(connections.map((connection) => connection.send(ListGroupsApi, {})))).map(
        ({ errorCode }) => errorCode,
      );
    const { NONE, COORDINATOR_NOT_AVAILABLE: FAILED } = ErrorCode;

    await cluster.injectError({ api: 'ListGroups', error: 'COORDINATOR_NOT_AVAILABLE', count: 2 });
    expect((await askAll()).sort()).toEqual([NONE, FAILED, FAILED]);
    await cluster.injectError({ api: 'ListGroups', error: FAILED, broker: 2 });
    expect(await askAll()).toEqual([NONE, FAILED, NONE]);
    expect(await askAll()).toEqual([NONE, NONE, NONE]);

    await cluster.injectError({ api: 'Produce', error: 'MESSAGE_TOO_LARGE' });
    await expect(produce(cluster, 'orders', ['refused'])).rejects.toMatchObject({
      type: 'MESSAGE_TOO_LARGE',
    });
    expect(await endOffset(cluster, 'orders')).toBe(0);
  });

  it.each(['broken', 'full'] as const)('a %s directory takes its replica offline', async (mode) => {
    const { logDirectories } = follower;
    await produce(cluster, 'orders', ['one']);
    const holdsOrders = (path: string) =>
      readdirSync(path).some((name) => /^orders-0/.test(name) && !/delete|stray/.test(name));
    await follower.failLogDirectory({ directory: logDirectories.find(holdsOrders), mode });
    await produce(cluster, 'orders', ['two']);
    await eventually(async () =>
      expect((await ordersPartition(leader)).offlineReplicas).toEqual([follower.id]),
    );
    await cluster.waitUntilHealthy();

    await follower.repairLogDirectories();
    await follower.stop();
    await follower.start();
    await cluster.waitUntilHealthy();
    expect((await ordersPartition(leader)).isrNodes).toContain(follower.id);
  });

  it('a crashed fetcher thread is replaced', async () => {
    await produce(cluster, 'orders', ['one']);
    await follower.crashFetcherThread();
    await produce(cluster, 'orders', ['two']);
    await cluster.waitUntilHealthy();
    expect(readFileSync(follower.logFile, 'utf8')).toContain('Injected crash of a fetcher thread');
    expect((await ordersPartition(leader)).isrNodes).toContain(follower.id);
  });

  it.each(['pause', 'hang'] as const)('a leader loses its partitions during a %s', async (action) => {
    await leader[action]();
    await cluster.waitUntilHealthy();
    expect(await cluster.leader('orders', 0)).not.toBe(leader);
    await leader.resume();
    await cluster.waitUntilHealthy();
    expect((await ordersPartition(leader)).isrNodes).toHaveLength(3);
  });

  it('mistakes are refused', async () => {
    await expect(cluster.cut(1, 9)).rejects.toThrow('There is no broker 9');
    await expect(cluster.cut(1, 'zk')).rejects.toThrow('one of brokers, zookeeper, clients');
    await expect(cluster.cut(null, 2)).rejects.toThrow('cut.from must be');
    await expect(cluster.cut(1, 2, { oneWay: 'no' })).rejects.toThrow('true or false');
    expect(() => cluster.broker('1')).toThrow("must be a number, not '1'");
    const broker = Promise.resolve(leader);
    await expect(cluster.cut(broker, 'brokers')).rejects.toThrow('await it first');
    await expect(cluster.injectError({ api: 'Fetch', error: 6, broker })).rejects.toThrow('await it first');
    await expect(cluster.addLatency(1, 2, -1)).rejects.toThrow('latencyMs must be');
    await expect(cluster.injectError({ api: 'produce', error: 6 })).rejects.toThrow(/one of .*Produce/);
    await expect(cluster.injectError({ api: 'Produce', error: 'OOPS' })).rejects.toThrow('a Kafka error');
    await expect(leader.failLogDirectory({ directory: 'elsewhere' })).rejects.toThrow('log directories are');
  });
});

it('pauses every thread of a broker without signals, as on Windows', async () => {
  const cluster = createClusterHandle(await startBackend({ topics, overrides }, { hasSignals: false }));
  onTestFinished(() => cluster.close());
  const controller = await cluster.controller();
  const connection = await connectTo(controller.address);

  await controller.pause();
  let isAnswered = false;
  const answer = connection.send(ListGroupsApi, {}).finally(() => (isAnswered = true));
  await expectDropped(cluster, controller);
  await cluster.waitUntilHealthy();
  expect(isAnswered).toBe(false);
  const pausedLog = readFileSync(controller.logFile, 'utf8');

  await controller.resume();
  await answer;
  await cluster.waitUntilHealthy();
  // Had the control thread run on, it would have kept the session or noticed its end sooner.
  expect(pausedLog).not.toMatch(/has lapsed|will rejoin/);
  expect(readFileSync(controller.logFile, 'utf8')).toContain('will rejoin');
});

it('a record that only a cut-off leader had dies with it, though the link heals at once', async () => {
  await using cluster = await startTestCluster({ topics, zookeeper: 'embedded' });
  const leader = await cluster.leader('orders', 0);
  await produce(cluster, 'orders', ['kept']);
  // Once the followers know of that commit, their fetches wait at the leader, and the next record answers them.
  for (const { httpAddress } of cluster.brokers) {
    const state = async () => (await fetch(`http://${httpAddress}/state`)).text();
    await expect.poll(state).toMatch(/"highWatermark": ?1\b/);
  }

  await cluster.cut(leader, 'brokers');
  const { responses } = await (
    await connectTo(leader.address)
  ).send(ProduceApi, {
    acks: 1,
    timeoutMs: 30_000,
    topicData: [{ name: 'orders', partitionData: [{ index: 0, records: buildBatch([{}]) }] }],
  });
  expect(responses[0].partitionResponses).toMatchObject([{ errorCode: ErrorCode.NONE, baseOffset: 1 }]);
  await leader.kill();
  await cluster.heal();

  await cluster.waitUntilHealthy();
  await produce(cluster, 'orders', ['next']);
  expect(await endOffset(cluster, 'orders')).toBe(2);
});
