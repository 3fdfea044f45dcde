import { existsSync, readFileSync, rmSync } from 'node:fs';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { connectCluster, startCluster, type Cluster } from '@odradek/cluster';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { freePortRange, isAlive, makeTemporaryDirectory } from '../../support/processes.ts';
import { endOffset, kafkaJs, metadataOf, produce } from './support.ts';

describe('a cluster of three', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startTestCluster({
      brokers: [{ rack: 'a' }, { rack: 'b' }, { rack: 'c', logDirectories: 2 }],
      topics: [{ name: 'orders', partitions: 6 }],
    });
  });

  it('is usable through every broker as soon as it has started', async () => {
    for (const broker of cluster.brokers) {
      const metadata = await metadataOf(broker);
      expect(metadata.brokers.map(({ rack }) => rack).sort()).toEqual(['a', 'b', 'c']);
      expect(metadata.controllerId).toBe((await cluster.controller()).id);
      expect(metadata.partitionsOf('orders').map(({ isrNodes }) => isrNodes.length)).toEqual([
        3, 3, 3, 3, 3, 3,
      ]);
    }
    expect(cluster.broker(3).logDirectories.filter((path) => existsSync(path))).toHaveLength(2);
  });

  it.each(['kill', 'stop'] as const)(
    'brings a leader back from %s with its port and data',
    async (action) => {
      const before = await endOffset(cluster, 'orders');
      await produce(cluster, 'orders', ['one']);
      const leader = await cluster.leader('orders', 0);
      const { pid, address, httpAddress } = leader;

      await leader[action]();
      expect([leader.state, leader.pid, isAlive(pid)]).toEqual(['stopped', undefined, false]);
      await cluster.waitUntilHealthy();
      expect(await cluster.leader('orders', 0)).not.toBe(leader);
      await produce(cluster, 'orders', ['two']);

      await leader.start();
      expect(leader).toMatchObject({ state: 'running', address, httpAddress });
      expect((await metadataOf(leader)).brokerIds).toEqual([1, 2, 3]);
      await cluster.waitUntilHealthy();
      expect((await metadataOf(leader)).partitionsOf('orders')[0].isrNodes).toHaveLength(3);
      expect(await endOffset(cluster, 'orders')).toBe(before + 2);
    },
  );

  it('is controlled from elsewhere through its address, and through nothing else', async () => {
    const remote = await connectCluster(cluster.address);
    expect(remote.bootstrapServers).toEqual(cluster.bootstrapServers);
    const controller = await remote.controller();
    await controller.kill();
    expect([controller.state, cluster.broker(controller.id).state]).toEqual(['stopped', 'stopped']);
    expect(await remote.controller()).not.toBe(controller);
    await expect(controller.pause()).rejects.toThrow(`Broker ${controller.id} is stopped.`);
    await controller.start();
    await remote.close();
    await cluster.waitUntilHealthy();

    const guessed = cluster.address.replace(/[0-9a-f]+$/, '0'.repeat(32));
    await expect(connectCluster(guessed)).rejects.toThrow('the address was not accepted');
    await expect(connectCluster('orders')).rejects.toThrow("must be a cluster's `address`");
  });

  it('clears records, offsets, groups and faults on reset, and keeps topics and ports', async () => {
    const { bootstrapServers } = cluster;
    await produce(cluster, 'orders', ['old']);
    await produce(cluster, 'undeclared', ['old']);
    const admin = kafkaJs(cluster).admin();
    onTestFinished(() => admin.disconnect());
    await admin.setOffsets({
      groupId: 'billing',
      topic: 'orders',
      partitions: [{ partition: 0, offset: '1' }],
    });
    expect((await admin.listGroups()).groups).toHaveLength(1);
    await cluster.injectError({ api: 'Produce', error: 'INVALID_RECORD', count: 100 });
    await cluster.broker(3).failLogDirectory();
    await cluster.cut('brokers', 'clients');
    await cluster.broker(1).kill();
    await cluster.broker(2).pause();
    await cluster.zookeeper.kill();

    await cluster.reset();
    expect(cluster.bootstrapServers).toEqual(bootstrapServers);
    const metadata = await metadataOf(cluster.broker(1));
    expect(metadata.topicNames).toEqual(['orders']);
    expect(metadata.partitionsOf('orders').map(({ isrNodes }) => isrNodes.length)).toEqual([
      3, 3, 3, 3, 3, 3,
    ]);
    await produce(cluster, 'orders', ['new']);
    expect(await endOffset(cluster, 'orders')).toBe(1);
    expect((await admin.listGroups()).groups).toEqual([]);
    const [{ partitions }] = await admin.fetchOffsets({ groupId: 'billing', topics: ['orders'] });
    expect(new Set(partitions.map(({ offset }) => offset))).toEqual(new Set(['-1']));
  });

  it('takes overlapping calls in the order that they were made', async () => {
    const broker = cluster.broker(2);
    await broker.kill();
    const [start, kill] = await Promise.allSettled([broker.start(), broker.kill()]);
    expect([start.status, kill.status, broker.state]).toEqual(['rejected', 'fulfilled', 'stopped']);
    await Promise.all([broker.start(), broker.start(), broker.pause(), broker.stop(), broker.start()]);
    expect(broker.state).toBe('running');
  });

  it('adds a broker', async () => {
    const added = await cluster.addBroker({ rack: 'd' });
    await cluster.waitUntilHealthy();
    expect([added.id, cluster.bootstrapServers.at(-1)]).toEqual([4, added.address]);
    expect((await metadataOf(cluster.broker(1))).brokerIds).toEqual([1, 2, 3, 4]);
  });

  it('stays as it was when a broker cannot be added', async () => {
    await expect(cluster.addBroker({ overrides: { 'num.partitions': 'many' } })).rejects.toThrow(
      'num.partitions',
    );
    expect(cluster.brokers.map(({ id }) => id)).toEqual([1, 2, 3, 4]);
    await cluster.waitUntilHealthy();
  });

  it('names what is missing when a wait times out', async () => {
    expect(() => cluster.broker(9)).toThrow('There is no broker 9');
    await expect(cluster.leader('orders', 6, { timeoutMs: 0 })).rejects.toThrow(
      'orders-6: there is no such partition',
    );
    await Promise.all([1, 2, 3].map((id) => cluster.broker(id).kill()));
    await expect(cluster.waitUntilHealthy({ timeoutMs: 200 })).rejects.toThrow(
      /^Waited 200 ms for a healthy cluster: .*(has no leader|not running|has not joined)/,
    );
  });

  it('leaves nothing behind, even of a paused broker', async () => {
    const { pid } = cluster.broker(4);
    await cluster.broker(4).pause();
    await Promise.all([cluster.close(), cluster[Symbol.asyncDispose]()]);
    expect([isAlive(pid), existsSync(cluster.dataDirectory)]).toEqual([false, false]);
    await expect(cluster.broker(1).start()).rejects.toThrow('The cluster is closed.');
  });
});

it('runs clusters side by side, on the embedded ZooKeeper by default', async () => {
  const clusters = await Promise.all(
    ['left', 'right'].map((name) => startCluster({ brokers: 1, port: 0, topics: [{ name }] })),
  );
  onTestFinished(async () => void (await Promise.all(clusters.map((cluster) => cluster.close()))));
  expect(clusters.map(({ zookeeper }) => zookeeper.kind)).toEqual(['embedded', 'embedded']);
  const metadata = await Promise.all(clusters.map((cluster) => metadataOf(cluster.broker(1))));
  expect(metadata.map(({ topicNames }) => topicNames)).toEqual([['left'], ['right']]);
});

it('keeps a data directory from run to run, for one cluster at a time', async () => {
  const dataDirectory = makeTemporaryDirectory();
  onTestFinished(() => rmSync(dataDirectory, { recursive: true }));
  const port = await freePortRange(2);
  const options = { dataDirectory, port, topics: [{ name: 'orders' }] };
  {
    await using first = await startCluster({ ...options, brokers: 2 });
    expect(first.bootstrapServers).toEqual([`127.0.0.1:${port}`, `127.0.0.1:${port + 1}`]);
    await produce(first, 'orders', ['one', 'two']);
    await expect(startCluster({ dataDirectory })).rejects.toThrow('Another cluster is running');
    await expect(startCluster({ brokers: 1, port })).rejects.toThrow(
      new RegExp(`Broker 1 did not start: .*${port}`),
    );
  }
  await expect(startCluster({ dataDirectory, brokers: 1 })).rejects.toThrow('holds 2 brokers');
  await using second = await startCluster(options);
  expect([second.brokers.length, await endOffset(second, 'orders')]).toEqual([2, 2]);
});

it('stops in order though the controller hangs and ZooKeeper is down', async () => {
  const dataDirectory = makeTemporaryDirectory();
  onTestFinished(() => rmSync(dataDirectory, { recursive: true }));
  // With so many retries, a stop that gets no answer ends only by a kill.
  const overrides = { 'controlled.shutdown.max.retries': 1000 };
  await using cluster = await startCluster({ brokers: 2, dataDirectory, overrides, topics: [{ name: 'a' }] });
  await (await cluster.controller()).hang();
  await cluster.zookeeper.kill();
  await cluster.close();
  for (const { logFile } of cluster.brokers) expect(readFileSync(logFile, 'utf8')).toContain('"Shut down"');
});

it('keeps a fault across a restart, and says why the broker then cannot start', async () => {
  await using cluster = await startCluster({ brokers: 1 });
  const [broker] = cluster.brokers;
  await broker.kill();
  await broker.failLogDirectory();
  await expect(broker.start()).rejects.toThrow(/^Broker 1 did not start: .*director/);
  await broker.repairLogDirectories();
  await broker.start();
  expect((await metadataOf(broker)).brokerIds).toEqual([1]);
});

it('tells each client the address that suits the listener it came in on', async () => {
  await using cluster = await startCluster({ brokers: 1, externalHost: 'host.docker.internal' });
  const { address, externalAddress } = cluster.broker(1);
  const advertisedAt = async (address: string) =>
    (await metadataOf({ address })).brokers.map(({ host, port }) => `${host}:${port}`);
  expect(await advertisedAt(address)).toEqual([address]);
  expect(await advertisedAt(externalAddress.replace('host.docker.internal', '127.0.0.1'))).toEqual([
    externalAddress,
  ]);
});

it('warns once of a misspelt property, and of a broker that ends by itself', async () => {
  const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  onTestFinished(() => emitWarning.mockRestore());
  await using cluster = await startCluster({ brokers: 2, overrides: { 'num.partitons': 2 } });
  expect(emitWarning.mock.calls).toEqual([[expect.stringContaining('num.partitions'), 'OdradekWarning']]);
  expect(readFileSync(cluster.broker(2).logFile, 'utf8')).toContain('num.partitons');

  process.kill(cluster.broker(2).pid, 'SIGKILL');
  await eventually(() => expect(cluster.broker(2).state).toBe('stopped'));
  expect(emitWarning).toHaveBeenLastCalledWith(expect.stringContaining('Broker 2 ended'), 'OdradekWarning');
});

it.each([
  [{ topics: [{ name: 'orders', replicationFactor: 2 }] }, 'Cannot create topic orders'],
  [{ topics: [{ name: 'no spaces' }] }, 'Topic name is invalid'],
  [{ dataDirectory: 'one,two' }, 'cannot hold a comma'],
  [{ brokers: 2, port: 65_535 }, 'Broker 2 would need port 65536'],
  [{ zookeeper: 'raft' }, 'not a kind of ZooKeeper'],
])('says why %j cannot start', async (options, message) => {
  await expect(startCluster({ brokers: 1, ...options })).rejects.toThrow(message);
});
