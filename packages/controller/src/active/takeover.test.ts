import { DeleteTopics, NO_LEADER } from '@odradek/metadata';
import { ZnodePath } from '@odradek/zookeeper';
import { describe, expect, it } from 'vitest';
import type { FakeBroker, MultiFault } from '../test-support/fake-broker.ts';
import { FakeCluster, until } from '../test-support/fake-cluster.ts';

/** Strikes the nth multi, from now on, that touches a state znode. */
function failStateWrite(broker: FakeBroker, nth: number, fault: MultiFault) {
  let count = 0;
  broker.faultOf = (operations) =>
    operations.some(({ path }) => path.endsWith('/state')) && ++count === nth ? fault : undefined;
}

const leadersOf = (cluster: FakeCluster, topic: string) =>
  new Set(cluster.live[0].cache.topic(topic).partitions.map(({ leader }) => leader));

describe('taking over', () => {
  it('is warm after a quiet crash, and sends no snapshot', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { partitionCount: 1200 });
    for (const broker of cluster.live) broker.updates.length = 0;

    cluster.broker(1).kill();
    await cluster.untilCachesMatchZooKeeper();

    expect(leadersOf(cluster, 't')).toEqual(new Set([2, 3]));
    expect(cluster.logLines(/Taking over warm/)).toHaveLength(1);
    expect(cluster.logLines(/Evicted broker 1/)).toHaveLength(1);
    for (const { updates } of cluster.live)
      expect(updates.filter(({ kind }) => kind !== 'delta')).toEqual([]);
    const partitions = cluster.live[0].cache.topic('t').partitions;
    expect(partitions.filter(({ isr }) => isr.includes(1))).toEqual([]);
    for (const { multis } of cluster.live)
      for (const multi of multis) expect(multi.length).toBeLessThanOrEqual(502);
  });

  it('elects all the missing leaders in the first multi of a failover, and shrinks ISRs afterwards', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { partitionCount: 1200 });
    const { multis } = cluster.broker(1);
    multis.length = 0;

    cluster.broker(3).kill();
    await cluster.untilCachesMatchZooKeeper();
    const stateWrites = multis
      .map((multi) => multi.filter(({ path }) => path.endsWith('/state')))
      .filter((writes) => writes.length > 0);
    const elections = stateWrites.map((writes) =>
      writes.filter(({ data }) => JSON.parse(data).leader_epoch === 1),
    );
    expect(stateWrites.map((writes) => writes.length)).toEqual([500, 500, 200]);
    expect(elections.map((writes) => writes.length)).toEqual([400, 0, 0]);
  });

  it('completes a creation that spans several multis, and answers the request that began it', async () => {
    const cluster = await FakeCluster.start(4);
    failStateWrite(cluster.broker(1), 2, 'crash');
    await cluster.create('t', { partitionCount: 1000 });

    await cluster.untilCachesMatchZooKeeper();
    expect(cluster.broker(1).isDead).toBe(true);
    await until(() => expect(leadersOf(cluster, 't')).toEqual(new Set([2, 3, 4])));
    expect(cluster.logLines(/Taking over cold/)).toHaveLength(2);
    // No client ever sees a topic with only some of its partitions.
    const sizes = cluster.broker(2).updates.flatMap(({ topics }) => topics.filter(({ config }) => config));
    expect(new Set(sizes.map(({ partitions }) => partitions.length))).toEqual(new Set([1000]));
  });

  it('completes a failover that spans several multis', async () => {
    const cluster = await FakeCluster.start(4);
    await cluster.create('t', { assignments: Array.from({ length: 1200 }, () => [2, 3, 4]) });
    failStateWrite(cluster.broker(1), 1, 'crash');

    cluster.broker(2).kill();
    await until(() => expect(cluster.broker(1).isDead).toBe(true));
    await cluster.untilCachesMatchZooKeeper();
    await until(() => expect([...leadersOf(cluster, 't')].filter((id) => id !== 3 && id !== 4)).toEqual([]));
  });

  it('completes a deletion that spans several multis, before the name is used again', async () => {
    const cluster = await FakeCluster.start(4);
    const topicId = await cluster.create('t', { partitionCount: 800 });
    failStateWrite(cluster.broker(1), 1, 'crash');

    expect(await cluster.ask(DeleteTopics, { topicIds: [topicId] })).toMatchObject([{ errorCode: 0 }]);
    expect(await cluster.zookeeper.getChildren(ZnodePath.topics)).toEqual([]);
    expect(await cluster.zookeeper.getChildren(ZnodePath.deleteTopics)).toEqual([]);
    expect(await cluster.create('t', { partitionCount: 2 })).not.toBe(topicId);
    await cluster.untilCachesMatchZooKeeper();
  });
});

describe('fenced, numbered writes', () => {
  it.each(['lose-reply', 'lose-request'] as const)('take effect once after %s', async (fault) => {
    const cluster = await FakeCluster.start();
    await cluster.create('t');
    const { version } = cluster.broker(1).cache;
    failStateWrite(cluster.broker(1), 1, fault);

    expect(await cluster.proposeIsr('t', [1, 2])).toEqual({ errorCode: 0, partitionEpoch: 1, isr: [1, 2] });
    await cluster.untilCachesMatchZooKeeper();
    expect(cluster.broker(1).cache.version).toBe(version + 1);
    expect(cluster.logLines(/reload/)).toEqual([]);
  });

  it('are refused once the controller epoch has moved, and the controller resigns', async () => {
    const cluster = await FakeCluster.start();
    await cluster.zookeeper.setData(ZnodePath.controllerEpoch, '7');
    await cluster.create('t');

    expect(cluster.state('t').controllerEpoch).toBe(8);
    expect(cluster.logLines(/Resigning as the controller: a later controller/)).toHaveLength(1);
  });

  it('overwrite the znodes that somebody made by hand under the name of a new topic', async () => {
    const cluster = await FakeCluster.start();
    for (const path of [ZnodePath.topic('t'), ZnodePath.topicConfig('t')])
      await cluster.zookeeper.create(path, 'junk');
    await cluster.create('t');
    await cluster.untilCachesMatchZooKeeper();
  });

  it('overwrite a state znode that was changed by hand', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t');
    const state = { controller_epoch: 1, leader: NO_LEADER, version: 1, leader_epoch: 9, isr: [2, 3] };
    await cluster.zookeeper.setData(ZnodePath.partitionState('t', 0), JSON.stringify(state));

    cluster.broker(3).kill();
    await cluster.untilState('t', { leader: 1, leaderEpoch: 0, partitionEpoch: 1, isr: [1, 2] });
    await cluster.untilCachesMatchZooKeeper();
  });
});
