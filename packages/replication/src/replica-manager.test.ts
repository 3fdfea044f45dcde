import { rmSync } from 'node:fs';
import { expect, it, vi } from 'vitest';
import { ErrorCode } from '@odradek/protocol';
import { TestCluster, until } from './test-support/test-cluster.ts';

const codeOf = (code) => expect.objectContaining({ code });

it.each([
  ['an unknown topic', 1, 'other', 0, -1, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
  ['an unknown partition', 1, 't', 1, -1, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
  ['a negative partition', 1, 't', -1, -1, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION],
  ['a follower', 2, 't', 0, -1, ErrorCode.NOT_LEADER_OR_FOLLOWER],
  ['a broker with no replica', 3, 't', 0, -1, ErrorCode.NOT_LEADER_OR_FOLLOWER],
  ['an older epoch', 1, 't', 0, 4, ErrorCode.FENCED_LEADER_EPOCH],
  ['a newer epoch', 1, 't', 0, 6, ErrorCode.UNKNOWN_LEADER_EPOCH],
])('has the right error for %s', async (_name, id, topic, partition, epoch, code) => {
  const cluster = await TestCluster.start({ state: { replicas: [1, 2], isr: [1, 2], leaderEpoch: 5 } });
  expect(() => cluster.broker(id).manager.leaderPartition(topic, partition, epoch)).toThrow(codeOf(code));
});

it('reports a lost log, and creates none until the controller stops counting on it', async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  await cluster.broker(1).produce('a');
  const { directories } = cluster.broker(1);
  await cluster.stopBroker(1);
  for (const directory of directories) rmSync(directory, { recursive: true });
  const wiped = await cluster.startBroker(1);
  const id = { topicId: cluster.topicId, partition: 0 };
  expect(wiped.apply(cluster.snapshot())).toEqual({ offline: [], missing: [id], damaged: [] });
  expect(() => wiped.leader()).toThrow(codeOf(ErrorCode.NOT_LEADER_OR_FOLLOWER));
  expect(wiped.manager.describeLogEnds([id])).toEqual([]);
  expect(cluster.broker(2).manager.describeLogEnds([id])).toEqual([
    { ...id, lastBatchEpoch: 0, endOffset: 1 },
  ]);

  cluster.elect(2, { isr: [2] }).push(2);
  expect(wiped.apply(cluster.snapshot())).toEqual({ offline: [], missing: [], damaged: [] });
  await until(async () => expect(await wiped.values()).toEqual(['a']));
});

it('never shows old data under a recreated name', async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  await cluster.broker(1).produce('old');
  await cluster.stopBroker(2);
  const returning = await cluster.startBroker(2);
  const setAside = vi.spyOn(returning.logManager, 'setAside');
  cluster.topicId = 'AAAAAAAAAAAAAAAAAAAAAg';
  cluster.change({ originVersion: cluster.version + 1 }).push();
  await cluster.broker(1).produce('new');
  for (const broker of cluster.brokers.values()) {
    expect(await broker.values()).toEqual(['new']);
    expect(broker.logManager.allLogs()).toHaveLength(1);
  }
  expect(setAside).toHaveBeenCalledOnce();
});

it('tells listeners of each change of leadership, once', async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  const changes = [];
  const { manager } = cluster.broker(2);
  manager.onLeadershipChange(({ leaderEpoch, isLeader }) => changes.push(`${leaderEpoch} ${isLeader}`));
  cluster.elect(2).push();
  cluster.change({ isr: [2] }).push();
  manager.fence();
  cluster.elect(2).push();
  cluster.states = [];
  cluster.push();
  expect(changes).toEqual(['1 true', '1 false', '2 true', '2 false']);
});

it('follows nobody while there is no leader', async () => {
  const cluster = await TestCluster.start({ brokers: 2, state: { leader: -1, leaderEpoch: -1, isr: [] } });
  expect(cluster.broker(2).manager.describe().replicaFetcherManager.threads).toEqual([]);
  cluster.elect(1, { isr: [1, 2] }).push();
  expect(await cluster.broker(1).produce('a')).toBe(ErrorCode.NONE);
});

it("takes only a failed directory's replicas offline", async () => {
  const cluster = await TestCluster.start({ brokers: 2, partitions: 2 });
  const broker = cluster.broker(1);
  const reports = [];
  broker.manager.onReportChange((report) => reports.push(report));
  const waiting = broker.produce('a');
  broker.manager.handleLogDirFailure(broker.log().directory, [broker.log()]);
  expect(await waiting).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
  expect(reports).toEqual([
    { offline: [{ topicId: cluster.topicId, partition: 0 }], missing: [], damaged: [] },
  ]);
  expect(() => broker.leader()).toThrow(codeOf(ErrorCode.KAFKA_STORAGE_ERROR));
  expect(await broker.produce('b', 1)).toBe(ErrorCode.NONE);
});

it('finds high watermarks on whichever broker leads', async () => {
  const cluster = await TestCluster.start({ brokers: 2 });
  await cluster.broker(1).produce('a');
  const asked = [0, 9].map((partition) => ({ topic: 't', partition }));
  for (const id of [1, 2])
    expect(await cluster.broker(id).manager.highWatermarks(asked)).toEqual([1, undefined]);
  await cluster.stopBroker(1);
  expect(await cluster.broker(2).manager.highWatermarks(asked)).toEqual([undefined, undefined]);
});
