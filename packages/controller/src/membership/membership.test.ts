import { NO_LEADER } from '@odradek/metadata';
import { decodeControllerClaim, ZnodePath } from '@odradek/zookeeper';
import { describe, expect, it } from 'vitest';
import { emptyDisk } from '../test-support/fake-broker.ts';
import { FakeCluster, until } from '../test-support/fake-cluster.ts';
import { stillController } from './eviction.ts';

describe('joining', () => {
  it('founds one cluster with one secret, however many brokers start at once', async () => {
    const cluster = await FakeCluster.start(0);
    const identities = await Promise.all([1, 2, 3].map((id) => cluster.newBroker(id).plane.connect()));
    expect(new Set(identities.map((identity) => JSON.stringify(identity))).size).toBe(1);
    expect(identities[0].clusterSecret).toHaveLength(43);
  });

  it('keeps a configured secret out of ZooKeeper', async () => {
    const cluster = await FakeCluster.start(2, { clusterSecret: 'configured' });
    expect(await cluster.zookeeper.exists(ZnodePath.secret)).toBeUndefined();
  });

  it("refuses another cluster's data, and writes nothing to an empty ZooKeeper", async () => {
    const cluster = await FakeCluster.start(0);
    const stranger = () => cluster.newBroker(2, emptyDisk(), { expectedClusterId: 'other' }).start();
    await expect(stranger()).rejects.toThrow(/belong to cluster other, but .* holds no cluster/);
    expect(await cluster.zookeeper.exists(ZnodePath.format)).toBeUndefined();
    await cluster.startBroker(1);
    await expect(stranger()).rejects.toThrow(/belong to cluster other, but .* holds cluster /);
  });

  it('refuses a cluster that was founded again under a given id, even once its version is ahead', async () => {
    const cluster = await FakeCluster.start(1, { givenClusterId: 'given' });
    const withData = { expectedClusterId: 'given', highestMetadataVersion: 1 };
    await expect(cluster.newBroker(2, emptyDisk(), withData).start()).rejects.toThrow(/never had broker 2/);
    expect(await cluster.zookeeper.exists(ZnodePath.generation(2))).toBeUndefined();

    (await cluster.startBroker(2)).kill();
    await expect(cluster.newBroker(2, emptyDisk(), withData).plane.connect()).resolves.toMatchObject({
      clusterId: 'given',
    });
  });

  it("refuses Apache Kafka's znodes", async () => {
    const cluster = await FakeCluster.start(0);
    await cluster.zookeeper.ensurePath(ZnodePath.topics);
    await expect(cluster.newBroker(1).start()).rejects.toThrow(/Apache Kafka.*chroot/);
    expect(await cluster.zookeeper.exists(ZnodePath.format)).toBeUndefined();
  });

  it('refuses a newer layout', async () => {
    const cluster = await FakeCluster.start(1);
    await cluster.zookeeper.setData(ZnodePath.format, '{"version":4}');
    await expect(cluster.newBroker(2).start()).rejects.toThrow(/layout version 4.*Upgrade/);
  });

  it('raises the layout version at start-up, but not while an older broker stays registered', async () => {
    const cluster = await FakeCluster.start(1);
    const { zookeeper } = cluster;
    const format = async () => JSON.parse(String((await zookeeper.getData(ZnodePath.format)).data)).version;
    const older = JSON.parse((await zookeeper.getData(ZnodePath.broker(1))).data.toString());
    Object.assign(older.odradek, { maxLayoutVersion: 2, sessionTimeoutMs: 50 });
    await zookeeper.setData(ZnodePath.format, '{"version":2}');
    await zookeeper.create(ZnodePath.broker(7), JSON.stringify(older));
    await expect(cluster.newBroker(2).start()).rejects.toThrow(/older release: 7\..*stop every broker/);
    expect(await format()).toBe(2);

    await zookeeper.multi([{ type: 'remove', path: ZnodePath.broker(7) }]);
    await cluster.startBroker(2);
    expect(await format()).toBe(3);
  });

  it('refuses an id that a live broker has, even on a copy of its disk', async () => {
    const cluster = await FakeCluster.start(1);
    for (const disk of [emptyDisk(), cluster.broker(1).disk]) {
      await expect(cluster.newBroker(1, disk).start()).rejects.toThrow(/Broker id 1 is in use/);
    }
    expect(cluster.broker(1).fenceCount).toBe(0);
  });

  it('replaces its own dead registration and /controller at once, on other ports', async () => {
    const cluster = await FakeCluster.start(1);
    await cluster.create('t', { assignments: [[1]] });
    cluster.broker(1).kill();
    await cluster.startBroker(1);
    await cluster.untilState('t', { leader: 1, controllerEpoch: 2 });
  });

  it("waits for the session of a dead broker's registration if the disk is another", async () => {
    const cluster = await FakeCluster.start(1);
    cluster.broker(1).kill();
    const starting = cluster.startBroker(1, { disk: emptyDisk() });
    await until(() => expect(cluster.logLines(/Waiting for the session/)).toHaveLength(1));
    const ephemerals = [ZnodePath.controller, ZnodePath.broker(1)];
    await cluster.zookeeper.multi(ephemerals.map((path) => ({ type: 'remove', path })));
    await starting;
  });

  it.each(['/brokers/ids/1', '/controller'])(
    'finds that it has created %s when the reply is lost',
    async (path) => {
      const cluster = await FakeCluster.start(0);
      const broker = cluster.newBroker(1);
      broker.faultOf = (operations) => (operations.at(-1).path === path ? 'lose-reply' : undefined);
      await broker.start();
      await until(() => expect(broker.cache.state).toMatchObject({ controllerId: 1, controllerEpoch: 1 }));
      expect((await cluster.zookeeper.exists(ZnodePath.generation(1))).version).toBe(0);
    },
  );
});

describe('leaving', () => {
  it('is fenced when its registration is deleted, and rejoins with a snapshot at a new epoch', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { assignments: [[2]] });
    const broker = cluster.broker(2);
    const { epoch } = broker;
    broker.updates.length = 0;

    await cluster.zookeeper.remove(ZnodePath.broker(2));
    await cluster.untilState('t', { leader: 2, leaderEpoch: 2, lastKnownMembers: [] });
    expect(broker.fenceCount).toBe(1);
    expect(broker.epoch).toBeGreaterThan(epoch);
    expect(broker.updates[0].kind).toBe('snapshot');
    expect(cluster.logLines(/Broker 2 has joined at epoch \d+$/)).toHaveLength(1);
  });

  it('is not evicted by a controller that has itself been evicted, though no successor is elected yet', async () => {
    const { zookeeper } = await FakeCluster.start(2);
    const claim = decodeControllerClaim((await zookeeper.getData(ZnodePath.controller)).data);
    const guards = stillController(claim);
    await zookeeper.multi(guards);
    const evictionThenGuards = [{ type: 'remove', path: ZnodePath.controller } as const, ...guards];
    await expect(zookeeper.multi(evictionThenGuards)).rejects.toMatchObject({ code: 'NO_NODE' });
  });

  it('is not evicted with failover.mode=session-timeout', async () => {
    const cluster = await FakeCluster.start(3, { failoverMode: 'session-timeout' });
    cluster.broker(3).kill();
    await until(() => expect(cluster.logLines(/Cannot reach broker 3/)).toHaveLength(1));
    await cluster.create('t');
    expect(await cluster.zookeeper.exists(ZnodePath.broker(3))).toBeDefined();
  });

  it('is neither evicted nor elected by a controller that never reached it', async () => {
    const cluster = await FakeCluster.start(1);
    // Nothing listens on port 1.
    const { odradek } = JSON.parse(String((await cluster.zookeeper.getData(ZnodePath.broker(1))).data));
    Object.assign(odradek, { incarnationId: 'x', controlEndpoint: { host: '127.0.0.1', port: 1 } });
    const registration = { odradek, endpoints: [], listener_security_protocol_map: {} };
    await cluster.zookeeper.create(ZnodePath.generation(2));
    await cluster.zookeeper.create(ZnodePath.broker(2), JSON.stringify(registration), { ephemeral: true });
    await until(() => expect(cluster.logLines(/Cannot reach broker 2/)).toHaveLength(1));

    await cluster.create('t', { assignments: [[2, 1]] });
    await cluster.create('u', { assignments: [[2]] });
    expect([cluster.state('t').leader, cluster.state('u').leader]).toEqual([1, NO_LEADER]);
    expect(await cluster.zookeeper.exists(ZnodePath.broker(2))).toBeDefined();
  });

  it('hands on its leadership, then the role of controller, while still registered', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t');
    await cluster.create('single', { assignments: [[1]] });

    await cluster.broker(1).plane.controlledShutdown();
    expect(cluster.state('t')).toMatchObject({ leader: 2, isr: [2, 3] });
    expect(cluster.state('single').leader).toBe(1);
    await until(() => expect(cluster.broker(2).cache.controllerEpoch).toBe(2));
    expect(cluster.broker(2).cache.broker(1).isShuttingDown).toBe(true);

    await cluster.broker(1).plane.close();
    await cluster.untilState('single', { leader: NO_LEADER, eligibleLeaders: [1] });
    expect(cluster.logLines(/Taking over warm/)).toHaveLength(1);
    expect(cluster.logLines(/Evicted/)).toEqual([]);
  });

  it('waits in a controlled shutdown for a follower that is catching up', async () => {
    const cluster = await FakeCluster.start(2);
    await cluster.create('t', { assignments: [[2, 1]] });
    await cluster.proposeIsr('t', [2]);
    const shutdown = cluster.broker(2).plane.controlledShutdown();
    await until(() => expect(cluster.broker(1).cache.broker(2).isShuttingDown).toBe(true));
    expect(cluster.state('t').leader).toBe(2);

    await cluster.proposeIsr('t', [2, 1]);
    await shutdown;
    expect(cluster.state('t')).toMatchObject({ leader: 1, isr: [1] });
  });

  it('lets all the brokers shut down at once', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { partitionCount: 6 });
    await Promise.all(cluster.live.map(({ plane }) => plane.controlledShutdown().then(() => plane.close())));
    expect(cluster.logLines(/moved leadership away/)).toHaveLength(3);
    expect(await cluster.zookeeper.getChildren(ZnodePath.brokerIds)).toEqual([]);
  });
});

describe('after an edit by hand', () => {
  const { controller, controllerEpoch } = ZnodePath;
  const vacate = { type: 'remove', path: controller } as const;

  it.each([
    ['overwrites /controller', [{ type: 'setData', path: controller, data: '{"version":1,"brokerid":2}' }]],
    ['deletes the epoch', [{ type: 'remove', path: controllerEpoch }, vacate]],
    ['garbles the epoch', [{ type: 'setData', path: controllerEpoch, data: 'junk' }, vacate]],
    ['lowers the epoch', [{ type: 'setData', path: controllerEpoch, data: '0' }, vacate]],
  ] as const)('that %s, a controller is elected at a higher epoch', async (_edit, operations) => {
    const cluster = await FakeCluster.start(2);
    await cluster.zookeeper.multi(operations);
    await until(() => {
      for (const { cache } of cluster.live) expect(cache.controllerEpoch).toBeGreaterThan(1);
    });
    await cluster.create('t', { assignments: [[1, 2]] });
    await cluster.untilCachesMatchZooKeeper();
  });
});

it('hands out producer ids in blocks that never overlap', async () => {
  const cluster = await FakeCluster.start();
  const blocks = await Promise.all(
    [...cluster.live, ...cluster.live].map(({ plane }) => plane.allocateProducerIdBlock()),
  );
  expect(blocks.map(({ firstId }) => firstId).sort((a, b) => a - b)).toEqual([
    0, 1000, 2000, 3000, 4000, 5000,
  ]);
  expect(blocks[0].count).toBe(1000);
});
