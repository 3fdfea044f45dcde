import { expect, it, vi } from 'vitest';
import { ErrorCode } from '@odradek/protocol';
import { DEFAULT_LOG_CONFIG, DEFAULT_LOG_MANAGER_SETTINGS } from '@odradek/storage';
import { TestCluster, until } from '../test-support/test-cluster.ts';

const REPLICA = { topic: 't', partition: 0 };
const VALUES = Array.from({ length: 10 }, (_, index) => String(index).repeat(900));
const codeOf = (code) => expect.objectContaining({ code });
const metric = (broker, name) => broker.metric(`replicaalterlogdirsmanager_${name}`);
const futureOf = (broker) => broker.logManager.getFutureLog(broker.log().topicId, 0);

function move(broker): string {
  const destination = broker.directories.find((directory) => directory !== broker.log().directory);
  broker.manager.alterReplicaLogDirs(REPLICA, destination);
  return destination;
}

/** Copies one record, and then waits for the clock. */
async function startSlowMove(id) {
  const cluster = await TestCluster.start({ brokers: 2, settings: { logDirMoveBytesPerSecond: 1000 } });
  for (const value of VALUES) await cluster.broker(1).produce(value);
  const broker = cluster.broker(id);
  const destination = move(broker);
  await until(() => expect(futureOf(broker).logEndOffset).toBe(1));
  const finish = () =>
    cluster.advanceUntil(500, () => expect(cluster.broker(id).log().directory).toBe(destination));
  return { cluster, broker, finish };
}

it.each([
  ['leader', 1],
  ['follower', 2],
])('moves a %s that is written to without pause', async (_role, id) => {
  const cluster = await TestCluster.start({ brokers: 2 });
  const written = [];
  const write = () => {
    written.push(String(written.length));
    return cluster.broker(1).produce(written.at(-1));
  };
  await write();
  const destination = move(cluster.broker(id));
  const writer = async () => {
    while (cluster.broker(id).log().directory !== destination) expect(await write()).toBe(ErrorCode.NONE);
    expect(await write()).toBe(ErrorCode.NONE);
  };
  await Promise.all([writer(), writer(), writer()]);
  expect(await cluster.broker(id).values()).toEqual(written);
  expect(cluster.broker(id).manager.describe().replicaAlterLogDirsManager.threads).toEqual([]);
});

it('keeps to its throttle, and shows its lag and rate', async () => {
  const { cluster, broker, finish } = await startSlowMove(1);
  expect(await metric(broker, 'maxlag')).toBe(9);
  expect(await metric(broker, 'minfetchrate')).toBeGreaterThan(0);
  await finish();
  expect(cluster.clock.monotonicMs()).toBeGreaterThan(7000);
  expect(await metric(broker, 'maxlag')).toBe(0);
});

it('finishes through a change of leader (KAFKA-9654)', async () => {
  const { cluster, broker, finish } = await startSlowMove(2);
  cluster.elect(2).push();
  await broker.produce('later');
  await finish();
  expect(await broker.produce('last')).toBe(ErrorCode.NONE);
  expect(await broker.values()).toEqual([...VALUES, 'later', 'last']);
});

it('cuts the copy back when the current log is truncated', async () => {
  const { cluster, broker, finish } = await startSlowMove(2);
  cluster.broker(1).manager.fence();
  cluster.broker(1).log().truncateTo(0);
  cluster.elect(1).push();
  await until(() => expect(futureOf(broker).logEndOffset).toBe(0));
  await cluster.broker(1).produce('new');
  await finish();
  expect(await broker.values()).toEqual(['new']);
});

it('resumes after a restart', async () => {
  const { cluster, finish } = await startSlowMove(2);
  await cluster.stopBroker(2);
  await cluster.startBroker(2);
  cluster.push();
  await finish();
  expect(await cluster.broker(2).values()).toEqual(VALUES);
});

it('does not trim the copy by a retention that was lifted during the move', async () => {
  const { cluster, broker, finish } = await startSlowMove(1);
  const configure = (retentionMs) =>
    broker.leader().hostedTopic.configure({ config: {} }, { ...DEFAULT_LOG_CONFIG, retentionMs });
  broker.manager.alterReplicaLogDirs(REPLICA, broker.log().directory);
  configure(0);
  move(broker);
  configure(-1);
  await cluster.advanceUntil(500, () => expect(futureOf(broker).logEndOffset).toBeGreaterThan(0));
  broker.reconfigure({ logDirMoveBytesPerSecond: 0 });
  configure(-1);
  broker.logManager.startMaintenance();
  await cluster.clock.advance(DEFAULT_LOG_MANAGER_SETTINGS.retentionCheckIntervalMs);
  broker.reconfigure({ logDirMoveBytesPerSecond: Infinity });
  configure(-1);
  await finish();
  expect(await broker.values()).toEqual(VALUES);
});

it("gives a copy found after a restart the topic's settings", async () => {
  const { cluster } = await startSlowMove(2);
  await cluster.stopBroker(2);
  const broker = await cluster.startBroker(2);
  cluster.push();
  expect(futureOf(broker).isConfigured).toBe(true);
});

it('is cancelled by naming the present directory', async () => {
  const { broker } = await startSlowMove(1);
  broker.manager.alterReplicaLogDirs(REPLICA, `${broker.log().directory}/`);
  expect(futureOf(broker)).toBeUndefined();
  expect(await broker.values()).toEqual(VALUES);
});

it('counts a failed move, and takes it up when asked again', async () => {
  const { cluster, broker, finish } = await startSlowMove(1);
  vi.spyOn(futureOf(broker), 'appendAsFollower').mockImplementationOnce(() => {
    throw new Error('unexpected');
  });
  await cluster.advanceUntil(500, async () => expect(await metric(broker, 'failedpartitionscount')).toBe(1));
  move(broker);
  expect(await metric(broker, 'failedpartitionscount')).toBe(0);
  await finish();
  expect(await broker.values()).toEqual(VALUES);
});

it('counts a dead thread, and its replacement finishes the move', async () => {
  const { cluster, broker, finish } = await startSlowMove(1);
  const thread = broker.manager.replicaAlterLogDirsManager.getFetcher(broker.leader());
  vi.spyOn(thread.fetchRate, 'mark').mockImplementation(() => {
    throw new Error('unexpected');
  });
  await cluster.advanceUntil(100, async () => expect(await metric(broker, 'deadthreadcount')).toBe(1));
  await finish();
  expect(await metric(broker, 'deadthreadcount')).toBe(0);
});

it('refuses an unknown directory, and remembers the wish for a replica that is yet to come', async () => {
  const cluster = await TestCluster.start({ brokers: 2, state: { replicas: [1], isr: [1] } });
  const { manager, directories } = cluster.broker(2);
  expect(() => manager.alterReplicaLogDirs(REPLICA, cluster.root)).toThrow(
    codeOf(ErrorCode.LOG_DIR_NOT_FOUND),
  );
  expect(() => manager.alterReplicaLogDirs(REPLICA, directories[1])).toThrow(
    codeOf(ErrorCode.REPLICA_NOT_AVAILABLE),
  );
  cluster.elect(1, { replicas: [1, 2], addingReplicas: [2] }).push();
  expect(cluster.broker(2).log().directory).toBe(directories[1]);
});
