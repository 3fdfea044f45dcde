// Sessions outlast every wait in this file, so whatever happens here happens without ZooKeeper's timeout.
import { cpSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { Broker, Cluster } from '@odradek/cluster';
import {
  AlterPartitionReassignmentsApi,
  DeleteTopicsApi,
  ElectLeadersApi,
  ErrorCode,
} from '@odradek/protocol';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { afterEach, beforeAll, expect, it } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { segmentFiles } from '../../support/replica-logs.ts';
import {
  askVia,
  controllerFirst,
  createOn,
  liveIds,
  logOf,
  metadataOf,
  metricOf,
  partitionOf,
  read,
  stateOf,
  untilPartition,
  withZooKeeper,
  write,
} from './support.ts';

const overrides = { 'zookeeper.session.timeout.ms': 60_000, 'auto.leader.rebalance.enable': false };
const VALUES = Array.from({ length: 20 }, (_, index) => `record ${index}`);
const CONTROLLER = 'kafka_controller_kafkacontroller';

let cluster: Cluster;

beforeAll(async () => {
  cluster = await startTestCluster({ overrides, topics: [{ name: 'spread', partitions: 30 }] });
});

const startAll = () => Promise.all(cluster.brokers.map((broker) => broker.start()));
afterEach(startAll);

const takeovers = (broker: Broker, kind: string) =>
  metricOf(broker, `odradek_controller_takeovers_total{kind="${kind}"}`);
const elect = async (via: Broker, topic: string, electionType: number) => {
  const answer = await askVia(via, ElectLeadersApi, {
    electionType,
    topicPartitions: [{ topic, partitions: [0] }],
  });
  return answer.replicaElectionResults[0].partitionResult[0].errorCode;
};
const wipe = ({ logDirectories }: Broker) =>
  logDirectories.forEach((path) => rmSync(path, { recursive: true }));

it('after kill -9 of the controller, another takes over warm and every partition has a live leader', async () => {
  const [old, ...survivors] = await controllerFirst(cluster);
  await old.kill();
  const [controller, follower] = await controllerFirst(cluster);

  expect(await liveIds(follower)).toEqual(survivors.map(({ id }) => id));
  const { partitions } = (await metadataOf(follower, ['spread'])).topics[0];
  expect(new Set(partitions.map(({ leaderId }) => leaderId))).toEqual(new Set(survivors.map(({ id }) => id)));
  expect([await takeovers(controller, 'warm'), await takeovers(controller, 'cold')]).toEqual([1, 0]);
  // One line for all, or two if a survivor was slow to acknowledge the new controller.
  await eventually(() => {
    const counts = logOf(controller)
      .match(/(?<=Elected leaders for )\d+/g)
      .map(Number);
    expect(counts.length).toBeLessThanOrEqual(2);
    expect(counts.reduce((sum, count) => sum + count)).toBe(10);
  });
  await eventually(async () => {
    const names = [
      'activecontrollercount',
      'activebrokercount',
      'globalpartitioncount',
      'preferredreplicaimbalancecount',
    ];
    expect(await Promise.all(names.map((name) => metricOf(controller, `${CONTROLLER}_${name}`)))).toEqual([
      1, 2, 30, 10,
    ]);
  });
  expect(await metricOf(follower, `${CONTROLLER}_activecontrollercount`)).toBe(0);
  const elections = 'kafka_controller_controllerstats_leaderelectionrateandtimems_count';
  await eventually(async () => expect(await metricOf(controller, elections)).toBe(1));
});

it('a wiped broker that was the only one in sync leads nothing, and copies the log back', async () => {
  const [controller, wiped, intact] = await controllerFirst(cluster);
  await createOn([wiped, intact], 'wiped');
  await write(controller, 'wiped', VALUES);
  await intact.kill();
  await untilPartition(controller, 'wiped', { isrNodes: [wiped.id] });
  await wiped.stop();
  wipe(wiped);

  await wiped.start();
  await createOn([wiped], 'shows-that-it-is-electable');
  expect(await partitionOf(controller, 'wiped')).toMatchObject({ leaderId: -1 });
  await eventually(async () =>
    expect(await metricOf(controller, `${CONTROLLER}_offlinepartitionscount`)).toBe(1),
  );

  await intact.start();
  await cluster.waitUntilHealthy();
  expect(await elect(controller, 'wiped', 0)).toBe(ErrorCode.NONE);
  expect(await partitionOf(intact, 'wiped')).toMatchObject({ leaderId: wiped.id });
  expect(await read(controller, 'wiped')).toEqual(VALUES);
});

it('after all brokers and ZooKeeper are killed, a cold controller passes over the leader that lost its tail', async () => {
  const [controller, leader, follower] = await controllerFirst(cluster);
  await createOn([leader, follower, controller], 'torn');
  await write(controller, 'torn', VALUES);
  await cluster.zookeeper.kill();
  await Promise.all(cluster.brokers.map((broker) => broker.kill()));
  const segment = segmentFiles(leader, 'torn', 0).at(-1);
  truncateSync(segment, statSync(segment).size >> 1);

  await cluster.zookeeper.start();
  await startAll();
  const [successor] = await controllerFirst(cluster);
  expect(await takeovers(successor, 'cold')).toBe(1);
  expect((await partitionOf(successor, 'torn')).leaderId).not.toBe(leader.id);
  expect(await read(successor, 'torn')).toEqual(VALUES);
});

it('an out-of-sync replica leads only on request', async () => {
  const [controller, leader, stale] = await controllerFirst(cluster);
  await createOn([leader, stale, controller], 'unclean');
  await write(controller, 'unclean', ['kept']);
  await stale.kill();
  await write(controller, 'unclean', ['lost']);
  await Promise.all([leader.stop(), controller.stop()]);

  await stale.start();
  await untilPartition(stale, 'unclean', { leaderId: -1 });
  expect(await elect(stale, 'unclean', 1)).toBe(ErrorCode.NONE);
  expect(await partitionOf(stale, 'unclean')).toMatchObject({ leaderId: stale.id, isrNodes: [stale.id] });
  expect(await metricOf(stale, 'kafka_controller_controllerstats_uncleanleaderelections_total')).toBe(1);
  await startAll();
  await cluster.waitUntilHealthy();
  expect(await read(stale, 'unclean')).toEqual(['kept']);
});

it('deletes a topic while a replica is down, and a new topic of that name never shows its records', async () => {
  const [controller, absent, other] = await controllerFirst(cluster);
  await createOn([absent, other], 'reused');
  await write(controller, 'reused', VALUES);
  await absent.kill();

  const { responses } = await askVia(other, DeleteTopicsApi, {
    topics: [{ name: 'reused' }],
    timeoutMs: 30_000,
  });
  expect(responses).toMatchObject([{ errorCode: ErrorCode.NONE }]);
  expect(
    await withZooKeeper(cluster, (zookeeper) => zookeeper.exists('/brokers/topics/reused')),
  ).toBeUndefined();

  await absent.start();
  await createOn([absent, other], 'reused');
  await write(controller, 'reused', ['new']);
  expect(await read(controller, 'reused')).toEqual(['new']);
});

it('a rolling restart under load fails no send of a producer at its default retries', async () => {
  const order = await controllerFirst(cluster);
  const kafka = new Kafka({ brokers: cluster.bootstrapServers, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  const acknowledged: string[] = [];
  let isRolling = true;
  const sending = (async () => {
    while (isRolling) {
      const values = [0, 1, 2].map((index) => `sent ${acknowledged.length + index}`);
      // A send each: when it retries, kafkajs skips a broker that has already answered for another partition.
      const sends = values.map((value, partition) =>
        producer.send({ topic: 'spread', messages: [{ value, partition }] }),
      );
      expect((await Promise.all(sends)).flat().map(({ partition }) => partition)).toEqual([0, 1, 2]);
      acknowledged.push(...values);
    }
  })();
  const roll = async () => {
    for (const broker of order) {
      const countBefore = acknowledged.length;
      await broker.stop();
      await broker.start();
      await cluster.waitUntilHealthy();
      await eventually(() => expect(acknowledged.length).toBeGreaterThan(countBefore));
    }
  };
  await Promise.all([sending, roll().finally(() => (isRolling = false))]).finally(() =>
    producer.disconnect(),
  );

  const stored = await Promise.all([0, 1, 2].map((partition) => read(order[0], 'spread', partition)));
  expect(stored.flat().sort()).toEqual(acknowledged.sort());
});

it('a fourth broker shows in every Metadata answer, serves the same one, and takes over a partition', async () => {
  const [controller, leaving, staying] = await controllerFirst(cluster);
  await createOn([leaving, staying], 'moved');
  await write(controller, 'moved', VALUES);
  const fourth = await cluster.addBroker();
  await eventually(async () => {
    const answers = await Promise.all(cluster.brokers.map((broker) => metadataOf(broker)));
    expect(answers[0].brokers.map(({ nodeId }) => nodeId)).toEqual([1, 2, 3, 4]);
    for (const answer of answers) expect(answer).toEqual(answers[0]);
  });

  const replicas = [fourth.id, staying.id];
  await askVia(fourth, AlterPartitionReassignmentsApi, {
    topics: [{ name: 'moved', partitions: [{ partitionIndex: 0, replicas }] }],
  });
  await untilPartition(leaving, 'moved', { replicaNodes: replicas, leaderId: fourth.id });
  expect(await read(fourth, 'moved')).toEqual(VALUES);
  await eventually(() => expect(segmentFiles(leaving, 'moved', 0)).toEqual([]));
});

it('a broker refuses a ZooKeeper that was restored from a backup, and keeps its logs', async () => {
  // Its files must be this user's to copy, which a container's are not.
  await using small = await startTestCluster({ brokers: 1, zookeeper: 'embedded', overrides });
  const [broker] = small.brokers;
  const [data, older, newer] = ['zookeeper-embedded', 'older', 'newer'].map((name) =>
    join(small.dataDirectory, name),
  );
  const copyWhileDown = async (from: string, to: string) => {
    await small.zookeeper.kill();
    rmSync(to, { recursive: true, force: true });
    cpSync(from, to, { recursive: true });
    await small.zookeeper.start();
  };
  await copyWhileDown(data, older);
  await createOn([broker], 'after-backup');
  await write(broker, 'after-backup', VALUES);
  const { version } = (await stateOf(broker)).metadataCache;
  await broker.stop();
  await copyWhileDown(data, newer);

  await copyWhileDown(older, data);
  await expect(broker.start()).rejects.toThrow(/restored from a backup/);
  await copyWhileDown(newer, data);
  await broker.start();
  expect((await stateOf(broker)).metadataCache.version).toBeGreaterThan(version);
  expect(await read(broker, 'after-backup')).toEqual(VALUES);
});
