import {
  AlterConfigs,
  AlterPartitionReassignments,
  CreatePartitions,
  DeleteTopics,
  ElectLeaders,
  NO_LEADER,
  partitionKey,
} from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { ZnodePath } from '@odradek/zookeeper';
import { describe, expect, it } from 'vitest';
import { emptyDisk } from '../test-support/fake-broker.ts';
import { FakeCluster, until } from '../test-support/fake-cluster.ts';

const T0 = { topic: 't', partition: 0 };
const reassign = (cluster: FakeCluster, replicas: number[] | null) =>
  cluster.ask(AlterPartitionReassignments, { reassignments: [{ ...T0, replicas }] });
const configure = (cluster: FakeCluster, entries: Record<string, string | null>, replace = false) =>
  cluster.ask(AlterConfigs, { changes: [{ resourceType: 'topic', name: 't', replace, entries }] });

describe('topics', () => {
  it('refuses bad requests with the codes of Kafka, and stores nothing', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('a.b');
    const { version } = cluster.broker(1).cache;
    const refusals = [
      ['a.b', {}, ErrorCode.TOPIC_ALREADY_EXISTS],
      ['a_b', {}, ErrorCode.INVALID_TOPIC_EXCEPTION],
      ['a/b', {}, ErrorCode.INVALID_TOPIC_EXCEPTION],
      ['t', { partitionCount: 0 }, ErrorCode.INVALID_PARTITIONS],
      ['t', { partitionCount: 60_000 }, ErrorCode.INVALID_PARTITIONS],
      ['t', { partitionCount: 2 ** 31 - 1 }, ErrorCode.INVALID_PARTITIONS],
      ['t', { replicationFactor: 0 }, ErrorCode.INVALID_REPLICATION_FACTOR],
      ['t', { replicationFactor: 4 }, ErrorCode.INVALID_REPLICATION_FACTOR],
      ['t', { assignments: [[]] }, ErrorCode.INVALID_REPLICA_ASSIGNMENT],
      ['t', { assignments: [[1, 1]] }, ErrorCode.INVALID_REPLICA_ASSIGNMENT],
      ['t', { assignments: [[1, 9]] }, ErrorCode.INVALID_REPLICA_ASSIGNMENT],
      ['t', { assignments: [[1], [1, 2]] }, ErrorCode.INVALID_REPLICA_ASSIGNMENT],
      ['t', { config: { key: 'x'.repeat(100_000) } }, ErrorCode.INVALID_CONFIG],
    ] as const;
    for (const [name, topic, errorCode] of refusals) {
      expect(await cluster.tryCreate(name, topic), JSON.stringify(topic).slice(0, 80)).toMatchObject({
        errorCode,
      });
    }
    expect(await cluster.tryCreate('t', {}, true)).toMatchObject({ errorCode: ErrorCode.NONE });
    expect((await cluster.zookeeper.exists(ZnodePath.metadataVersion)).version).toBe(version);
  });

  it('stores requests that arrive together in shared multis', async () => {
    const cluster = await FakeCluster.start();
    const { version } = cluster.broker(1).cache;
    await Promise.all(Array.from({ length: 50 }, (_, index) => cluster.tryCreate(`t${index}`, {})));
    await cluster.untilCachesMatchZooKeeper();
    expect([...cluster.broker(2).cache.topics()]).toHaveLength(50);
    expect(cluster.broker(1).cache.version - version).toBeLessThan(50);
  });

  it('adds partitions, carrying on round the brokers', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { partitionCount: 2, replicationFactor: 2 });
    const grow = async (count: number, assignments = null) =>
      (
        await cluster.ask(CreatePartitions, {
          topics: [{ topic: 't', count, assignments }],
          validateOnly: false,
        })
      )[0];

    expect(await grow(2)).toMatchObject({ errorCode: ErrorCode.INVALID_PARTITIONS });
    expect(await grow(4, [[1, 2]])).toMatchObject({ errorCode: ErrorCode.INVALID_REPLICA_ASSIGNMENT });
    expect(await grow(3, [[1]])).toMatchObject({ errorCode: ErrorCode.INVALID_REPLICA_ASSIGNMENT });
    expect(await grow(6)).toMatchObject({ errorCode: ErrorCode.NONE });
    const leaders = cluster
      .broker(2)
      .cache.topic('t')
      .partitions.map(({ leader }) => leader);
    expect(leaders.sort()).toEqual([1, 1, 2, 2, 3, 3]);
    await cluster.untilCachesMatchZooKeeper();
  });

  it('deletes nothing while delete.topic.enable is off', async () => {
    const cluster = await FakeCluster.start(3, { deleteTopicEnable: false });
    const topicIds = [await cluster.create('t')];
    expect(await cluster.ask(DeleteTopics, { topicIds })).toMatchObject([
      { errorCode: ErrorCode.TOPIC_DELETION_DISABLED },
    ]);
    await cluster.zookeeper.create(ZnodePath.deleteTopic('t'));
    await until(async () => expect(await cluster.zookeeper.getChildren(ZnodePath.deleteTopics)).toEqual([]));
    expect(cluster.state('t').leader).toBe(1);
  });

  it('merges, removes and replaces configs', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { config: { a: '1', b: '2' } });
    await configure(cluster, { a: null, c: '3' });
    expect(cluster.broker(2).cache.topic('t').config).toEqual({ b: '2', c: '3' });
    await configure(cluster, { d: '4' }, true);
    expect(cluster.broker(2).cache.topic('t').config).toEqual({ d: '4' });
    const change = {
      resourceType: 'broker',
      name: '<default>',
      replace: false,
      entries: { e: '5' },
    } as const;
    await cluster.ask(AlterConfigs, { changes: [change] });
    expect(cluster.broker(2).cache.brokerConfig('<default>')).toEqual({ e: '5' });
    await cluster.untilCachesMatchZooKeeper();
  });
});

describe('reassignment', () => {
  it('removes the old replicas only when the new ones are in sync, across a change of controller', async () => {
    const cluster = await FakeCluster.start(4);
    await cluster.create('t', { assignments: [[2, 3]] });
    await reassign(cluster, [4, 3]);
    expect(cluster.state('t')).toMatchObject({
      replicas: [4, 3, 2],
      addingReplicas: [4],
      removingReplicas: [2],
      leader: 2,
    });

    cluster.broker(1).kill();
    await cluster.untilCachesMatchZooKeeper();
    await cluster.proposeIsr('t', [2, 3, 4]);
    await cluster.untilState('t', {
      replicas: [4, 3],
      addingReplicas: [],
      removingReplicas: [],
      leader: 4,
      isr: [3, 4],
    });
    await cluster.untilCachesMatchZooKeeper();
  });

  it('can be cancelled, once', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { assignments: [[1, 2]] });
    await reassign(cluster, [1, 3]);
    expect(await reassign(cluster, null)).toMatchObject([{ errorCode: ErrorCode.NONE }]);
    expect(cluster.state('t')).toMatchObject({ replicas: [1, 2], addingReplicas: [], removingReplicas: [] });
    expect(await reassign(cluster, null)).toMatchObject([
      { errorCode: ErrorCode.NO_REASSIGNMENT_IN_PROGRESS },
    ]);
    expect(await reassign(cluster, [1, 9])).toMatchObject([
      { errorCode: ErrorCode.INVALID_REPLICA_ASSIGNMENT },
    ]);
  });

  it('can be held to the replication factor that the partition is heading for', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { assignments: [[1, 2]] });
    const errorOf = async (replicas: number[] | null) => {
      const request = { reassignments: [{ ...T0, replicas }], keepsReplicationFactor: true };
      return (await cluster.ask(AlterPartitionReassignments, request))[0].errorCode;
    };
    expect(await errorOf([1, 3])).toBe(ErrorCode.NONE);
    expect(await errorOf([1, 3, 2])).toBe(ErrorCode.INVALID_REPLICATION_FACTOR);
    expect(cluster.state('t')).toMatchObject({ addingReplicas: [3], removingReplicas: [2] });
    expect(await errorOf(null)).toBe(ErrorCode.NONE);
  });

  it('writes the znode of a large topic once per multi, not once per partition', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t', { assignments: Array.from({ length: 1200 }, () => [1, 2]) });
    const { multis } = cluster.broker(1);
    multis.length = 0;
    const reassignments = Array.from({ length: 1200 }, (_, partition) => ({
      topic: 't',
      partition,
      replicas: [3, 2],
    }));
    await cluster.ask(AlterPartitionReassignments, { reassignments });
    expect(multis.flat().filter(({ path }) => path === ZnodePath.topic('t'))).toHaveLength(3);
    await cluster.untilCachesMatchZooKeeper();
  });
});

describe('elections', () => {
  it('gives leadership back to the preferred replica by itself', async () => {
    const cluster = await FakeCluster.start(3, {
      autoLeaderRebalanceEnable: true,
      leaderImbalanceCheckIntervalMs: 20,
    });
    await cluster.create('t', { assignments: [[2, 3, 1]] });
    cluster.broker(2).kill();
    await cluster.startBroker(2);
    await cluster.untilState('t', { leader: 3, isr: [3, 1] });
    await cluster.proposeIsr('t', [3, 1, 2]);
    await cluster.untilState('t', { leader: 2 });
  });

  it('keeps out of the ISR a follower whose fetches were those of its previous life (KIP-903)', async () => {
    const cluster = await FakeCluster.start();
    await cluster.create('t');
    await cluster.proposeIsr('t', [1, 2]);
    await cluster.untilState('t', { isr: [1, 2] });
    const previousEpoch = cluster.broker(3).epoch;
    cluster.broker(3).kill();
    await cluster.startBroker(3);

    expect(await cluster.proposeIsr('t', [1, 2, 3], { 3: previousEpoch })).toMatchObject({
      errorCode: ErrorCode.INELIGIBLE_REPLICA,
    });
    expect(await cluster.proposeIsr('t', [1, 2, 3])).toMatchObject({ errorCode: ErrorCode.NONE });
  });

  it('elects the greatest log after every replica has crashed (KIP-966)', async () => {
    const cluster = await FakeCluster.start(4);
    const topicId = await cluster.create('t', { assignments: [[2, 3, 4]] });
    const key = partitionKey({ topicId, partition: 0 });
    for (const id of [4, 3, 2]) {
      cluster.broker(id).kill();
      await cluster.untilCachesMatchZooKeeper();
    }
    // The last leader has lost its unflushed tail.
    cluster.broker(2).disk.logs.set(key, { lastBatchEpoch: 0, endOffset: 5 });
    cluster.broker(3).disk.logs.set(key, { lastBatchEpoch: 0, endOffset: 9 });

    await cluster.startBroker(2);
    await cluster.untilState('t', {
      leader: NO_LEADER,
      isr: [],
      eligibleLeaders: [3],
      lastKnownMembers: [2],
    });
    await cluster.startBroker(3);
    await cluster.untilState('t', { leader: 3, isr: [3], eligibleLeaders: [] });
  });

  it.each(['request', 'config'])(
    'leaves a lost log offline until an unclean election by %s',
    async (means) => {
      const cluster = await FakeCluster.start(2);
      const topicId = await cluster.create('t', { assignments: [[2]] });
      cluster.broker(2).kill();
      await cluster.untilCachesMatchZooKeeper();
      const { disk } = await cluster.startBroker(2, { disk: emptyDisk() });
      await cluster.create('other', { assignments: [[2]] });
      expect(cluster.state('t')).toMatchObject({ leader: NO_LEADER, lastKnownMembers: [2] });
      expect(disk.logs.has(partitionKey({ topicId, partition: 0 }))).toBe(false);

      if (means === 'request') await cluster.ask(ElectLeaders, { type: 'unclean', partitions: [T0] });
      else await configure(cluster, { 'unclean.leader.election.enable': 'true' });
      await cluster.untilCachesMatchZooKeeper();
      expect(cluster.state('t')).toMatchObject({ leader: 2, isr: [2], lastKnownMembers: [] });
      expect(disk.logs.has(partitionKey({ topicId, partition: 0 }))).toBe(true);
    },
  );

  it('moves leadership off a failed directory, and lists the replica as offline until its broker restarts', async () => {
    const cluster = await FakeCluster.start();
    const topicId = await cluster.create('t', { assignments: [[2, 3, 1]] });
    cluster.broker(2).offline.push({ topicId, partition: 0 });
    cluster.broker(2).plane.reportReplicas();
    await cluster.untilState('t', { leader: 3, isr: [3, 1], offlineReplicas: [2] });

    cluster.broker(2).kill();
    await cluster.startBroker(2);
    await cluster.untilState('t', { leader: 3, offlineReplicas: [] });
  });
});

describe('znodes that an operator writes', () => {
  it('are carried out and removed', async () => {
    const cluster = await FakeCluster.start();
    const { zookeeper } = cluster;
    await cluster.create('t');
    const partitions = (entry: object) => JSON.stringify({ version: 1, partitions: [{ ...T0, ...entry }] });

    await zookeeper.create(ZnodePath.reassignPartitions, partitions({ replicas: [3, 2, 1] }));
    await cluster.untilState('t', { replicas: [3, 2, 1], leader: 1 });
    await zookeeper.create(ZnodePath.preferredReplicaElection, partitions({}));
    await cluster.untilState('t', { leader: 3 });

    await zookeeper.setData(ZnodePath.topicConfig('t'), '{"version":1,"config":{"retention.ms":"5"}}');
    await zookeeper.create(
      ZnodePath.configChange('config_change_'),
      '{"version":2,"entity_path":"topics/t"}',
      { sequential: true },
    );
    await until(() => expect(cluster.broker(2).cache.topic('t').config).toEqual({ 'retention.ms': '5' }));

    await zookeeper.create(ZnodePath.deleteTopic('t'));
    await until(() => expect(cluster.state('t')).toBeUndefined());
    await cluster.untilCachesMatchZooKeeper();
    expect(await zookeeper.getChildren('/admin')).toEqual(['delete_topics']);
    for (const path of [
      ZnodePath.deleteTopics,
      ZnodePath.configChanges,
      ZnodePath.topicConfigs,
      ZnodePath.topics,
    ]) {
      expect(await zookeeper.getChildren(path), path).toEqual([]);
    }
  });

  it('are removed with a warning when malformed', async () => {
    const cluster = await FakeCluster.start(1);
    const paths = [
      ZnodePath.reassignPartitions,
      ZnodePath.preferredReplicaElection,
      ZnodePath.configChange('junk'),
      ZnodePath.deleteTopic('absent'),
    ];
    for (const path of paths) await cluster.zookeeper.create(path, '{"partitions":[7]');
    for (const path of paths)
      await until(async () => expect(await cluster.zookeeper.exists(path)).toBeUndefined());
    expect(cluster.logLines(/^Ignoring/)).toHaveLength(paths.length);
  });
});
