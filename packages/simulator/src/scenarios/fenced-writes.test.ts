// The hazards of the controller's writes to ZooKeeper, and of taking over from a cache.
import { CreateTopicsApi, DeleteTopicsApi } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { scenario, TOPIC } from '../test-support/stage.ts';
import type { WriteFate } from '../world/zookeeper.ts';

test(
  'a deposed controller whose session lives can write nothing',
  scenario(async (stage, { controller }) => {
    stage.cutOneWay('zookeeper', controller);
    stage.cluster.world.zookeeper.writeByHand({ type: 'remove', path: '/controller' });
    await stage.until(() => stage.hasLogged(/^Took over/));
    await stage.createTopic('late', [[controller]]);
    expect(stage.hasLogged(/^Creating topic late/, controller)).toBe(true);
    expect(stage.stateOf('late')).toBeUndefined();
  }),
);

for (const fate of ['lose-reply', 'lose-request'] as const) {
  test(
    `a write that meets the fate ${fate} takes effect once`,
    scenario(async (stage, { a }) => {
      const fates: WriteFate[] = [fate];
      const { version } = stage.brokerOn(a).metadataCache;
      stage.cluster.world.zookeeper.fateOfWrite = () => fates.pop() ?? 'normal';
      await stage.createTopic('once', [[a]]);
      await stage.cluster.untilHealthy();
      expect(stage.stateOf('once')?.partitionEpoch).toBe(0);
      expect(stage.brokerOn(a).metadataCache.version).toBe(version + 1);
    }),
  );
}

test(
  'a resent creation does not bring a deleted topic back under its old id',
  scenario(async (stage, { a, b, controller }) => {
    const heal = stage.cutOneWay(controller, a);
    const topics = [{ name: 'twice', numPartitions: 1, replicationFactor: 1 }];
    const creating = stage.client.send(a.brokerId, CreateTopicsApi, { topics, timeoutMs: 20_000 });
    await stage.until(() => stage.stateOf('twice'));
    const firstId = stage.stateOf('twice')?.topicId;
    await stage.clientOf(b).send(b.brokerId, DeleteTopicsApi, { topics: [{ name: 'twice' }], timeoutMs: 30 });
    await stage.until(() => !stage.stateOf('twice'));
    controller.crash();
    heal();
    const [created] = (await creating).topics;
    expect(created?.topicId).toBe(stage.stateOf('twice')?.topicId);
    expect(created?.topicId).not.toBe(firstId);
    controller.start();
  }),
);

test(
  'nothing is pushed before it is stored',
  scenario(async (stage, { a, controller }) => {
    const heal = stage.cutOneWay(controller, 'zookeeper');
    await stage.createTopic('pending', [[a]]);
    expect(stage.hasLogged(/^Creating topic pending/)).toBe(true);
    expect(stage.brokerOn(a).metadataCache.topic('pending')).toBeUndefined();
    heal();
    await stage.until(() => stage.brokerOn(a).metadataCache.topic('pending'));
  }),
);

test(
  'a successor with a current cache takes over warm',
  scenario(async (stage, { controller }) => {
    controller.crash();
    await stage.until(() => stage.hasLogged(/^Took over/));
    expect(stage.hasLogged(/^Taking over warm/)).toBe(true);
  }),
);

test(
  'a successor that missed the last write takes over cold',
  scenario(async (stage, { a, controller }) => {
    stage.cutOneWay('zookeeper', controller);
    await stage.createTopic('unpushed', [[controller, a]]);
    controller.crash();
    await stage.until(() => stage.brokerOn(a).metadataCache.topic('unpushed'));
    expect(stage.hasLogged(/^Taking over cold/)).toBe(true);
  }),
);

test(
  'a warm successor handles the deaths and requests that came while there was no controller',
  scenario(async (stage, { a, b, controller }) => {
    const { zookeeper } = stage.cluster.world;
    await stage.createTopic('doomed', [[b]]);
    stage.pause(controller);
    a.crash();
    zookeeper.expireSessionsOf(a.host);
    zookeeper.writeByHand({ type: 'create', path: '/admin/delete_topics/doomed' });
    zookeeper.writeByHand({
      type: 'setData',
      path: `/config/topics/${TOPIC}`,
      data: '{"version":1,"config":{"retention.ms":"-1"}}',
    });
    zookeeper.writeByHand({
      type: 'create',
      path: '/config/changes/config_change_0',
      data: `{"version":2,"entity_path":"topics/${TOPIC}"}`,
    });
    zookeeper.expireSessionsOf(controller.host);
    await stage.until(() => stage.brokerOn(b).metadataCache.topic(TOPIC)?.config['retention.ms']);
    expect(stage.hasLogged(/^Taking over warm/)).toBe(true);
    expect([stage.state.leader, stage.stateOf('doomed')]).toEqual([b.brokerId, undefined]);
  }),
);

test(
  'a successor completes a creation that spans several multis',
  scenario(async (stage, { a, controller }) => {
    const { zookeeper } = stage.cluster.world;
    const stateless = () =>
      stage.cluster.partitions.filter(({ partitionEpoch }) => partitionEpoch < 0).length;
    zookeeper.fateOfWrite = (host) =>
      host === controller.host && stateless() > 0 ? 'lose-request' : 'normal';
    const topics = [{ name: 'wide', numPartitions: 260, replicationFactor: 1 }];
    await stage.client.send(a.brokerId, CreateTopicsApi, { topics, timeoutMs: 30 });
    expect(stateless()).toBeGreaterThan(0);
    controller.crash();
    zookeeper.fateOfWrite = () => 'normal';
    controller.start();
    await stage.until(() => stateless() === 0);
  }),
);

test(
  'a shutdown mark outlives its controller',
  scenario(
    async (stage, { a, b, controller }) => {
      await stage.brokerOn(a).controller.controlledShutdown();
      controller.crash();
      await stage.until(() => stage.hasLogged(/^Took over/));
      await stage.cluster.sleep(2500);
      expect(stage.state.leader).toBe(b.brokerId);
      expect(stage.state.isr).not.toContain(a.brokerId);
      await a.stop();
    },
    { overrides: { 'auto.leader.rebalance.enable': 'true', 'leader.imbalance.check.interval.seconds': '1' } },
  ),
);

test(
  'no block of producer ids is given twice, though replies are lost',
  scenario(async (stage) => {
    const fates: WriteFate[] = ['lose-reply', 'normal', 'lose-reply'];
    stage.cluster.world.zookeeper.fateOfWrite = () => fates.pop() ?? 'normal';
    const blocks = await Promise.all(
      stage.cluster.machines.map((machine) => stage.brokerOn(machine).controller.allocateProducerIdBlock()),
    );
    expect(new Set(blocks.map(({ firstId }) => firstId)).size).toBe(4);
  }),
);

test(
  'a controller that is deposed while it loads does not take the changes for damage',
  scenario(async (stage, { a, b }) => {
    const { machines, world } = stage.cluster;
    await stage.createTopic('doomed', [[b]]);
    await Promise.all(machines.map((machine) => machine.stop()));
    stage.forgetLog();
    stage.delay('zookeeper', a, 200);
    a.start();
    await stage.until(() => stage.hasLogged(/is the controller/, a));
    b.start();
    // By now it has asked for the list of topics, but not yet for their znodes.
    await stage.cluster.sleep(450);
    world.zookeeper.writeByHand({ type: 'create', path: '/admin/delete_topics/doomed' });
    world.zookeeper.writeByHand({ type: 'remove', path: '/controller' });
    await stage.cluster.sleep(1000);
    expect(stage.stateOf('doomed')).toBeUndefined();
    expect(stage.hasLogged(/will reload/)).toBe(false);
  }),
);

test(
  'an ISR change is sent again when a deposed controller does not know the partition',
  scenario(async (stage, { a, b, c, controller }) => {
    for (const deaf of [controller, a]) stage.delay('zookeeper', deaf, 400);
    stage.cluster.world.zookeeper.writeByHand({ type: 'remove', path: '/controller' });
    await stage.until(() => stage.hasLogged(/^Took over/));
    const assignments = [{ partitionIndex: 0, brokerIds: [a.brokerId, b.brokerId] }];
    const topics = [{ name: 'newer', numPartitions: -1, replicationFactor: -1, assignments }];
    await stage.client.send(b.brokerId, CreateTopicsApi, { topics, timeoutMs: 30 });
    const partitions = [{ topic: 'newer', partition: 0, replicas: [a.brokerId, c.brokerId] }];
    stage.cluster.world.zookeeper.writeByHand({
      type: 'create',
      path: '/admin/reassign_partitions',
      data: JSON.stringify({ version: 1, partitions }),
    });
    await stage.until(() => stage.stateOf('newer')?.replicas.join() === `${a.brokerId},${c.brokerId}`);
    expect(stage.hasLogged(/failed: UNKNOWN_TOPIC_ID/, a)).toBe(true);
  }),
);
