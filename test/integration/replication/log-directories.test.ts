import { afterAll, beforeAll, expect, it } from 'vitest';
import { AlterReplicaLogDirsApi, DescribeLogDirsApi, ErrorCode } from '@odradek/protocol';
import { eventually } from '../../support/eventually.ts';
import { expectSameLogs, metric, replicaOf, Rig } from './support.ts';

const THROTTLE = 'replica.alter.log.dirs.io.max.bytes.per.second';
let rig: Rig;

beforeAll(async () => {
  rig = await Rig.start({ logDirectories: 2 });
});
afterAll(() => rig?.close());

const moverMetric = (broker, name) => metric(broker, `server_replicaalterlogdirsmanager_${name}`);
const otherDirectory = (broker, directory) => broker.logDirectories.find((each) => each !== directory);

async function moveTo(broker, topic, path, partition = 0) {
  const { results } = await rig.client.send(broker.id, AlterReplicaLogDirsApi, {
    dirs: [{ path, topics: [{ name: topic, partitions: [partition] }] }],
  });
  return results[0].partitions[0].errorCode;
}

async function startMove(broker, topic) {
  const destination = otherDirectory(broker, (await replicaOf(broker, topic)).directory);
  expect(await moveTo(broker, topic, destination)).toBe(ErrorCode.NONE);
  return destination;
}

async function describeLogDirs(broker, topic) {
  const request = { topics: [{ topic, partitions: [0] }] };
  const { results } = await rig.client.retry(() => rig.client.send(broker.id, DescribeLogDirsApi, request));
  return Object.fromEntries(
    results.map(({ logDir, errorCode, topics }) => [logDir, errorCode || topics[0]?.partitions[0]]),
  );
}

const arrives = (broker, topic, directory, partition = 0) =>
  eventually(async () => expect((await replicaOf(broker, topic, partition)).directory).toBe(directory));

it('moves a leader and a follower under load', async () => {
  await rig.createTopic('moved', [[1, 2, 3]]);
  const load = await rig.startLoad('moved', 1);
  for (const broker of [1, 2, 1].map((id) => rig.cluster.broker(id))) {
    await load.progress();
    await arrives(broker, 'moved', await startMove(broker, 'moved'));
  }
  await load.progress();
  await load.finish();
  await expectSameLogs(rig.cluster.brokers, 'moved');
  expect(await moveTo(rig.cluster.broker(1), 'moved', rig.cluster.dataDirectory)).toBe(
    ErrorCode.LOG_DIR_NOT_FOUND,
  );
});

it('finishes a move after a crash halfway', async () => {
  const broker = rig.cluster.broker(2);
  const values = Array.from({ length: 10 }, (_, index) => String(index).repeat(10_000));
  await rig.createTopic('interrupted', [[2, 1, 3]]);
  await rig.write('interrupted', values);
  await rig.configure(broker, THROTTLE, 10);
  const destination = await startMove(broker, 'interrupted');
  await eventually(async () => expect(await moverMetric(broker, 'maxlag')).toBe(9));
  expect(await moverMetric(broker, 'minfetchrate')).toBeGreaterThan(0);
  expect(await describeLogDirs(broker, 'interrupted')).toMatchObject({
    [destination]: { isFutureKey: true, offsetLag: 9 },
    [otherDirectory(broker, destination)]: { isFutureKey: false, offsetLag: 0 },
  });

  await broker.kill();
  await rig.write('interrupted', ['later']);
  await broker.start();
  expect(await replicaOf(broker, 'interrupted')).toMatchObject({ futureDirectory: destination });
  await rig.configure(broker, THROTTLE, null);
  await arrives(broker, 'interrupted', destination);
  await expectSameLogs(rig.cluster.brokers, 'interrupted');
  expect(await rig.readAll('interrupted')).toEqual([...values, 'later']);
  expect((await describeLogDirs(broker, 'interrupted'))[otherDirectory(broker, destination)]).toBeUndefined();
  await rig.cluster.waitUntilHealthy();
});

it.each(['broken', 'full'])(
  "takes only a %s directory's replicas offline, and moves their leadership",
  async (mode) => {
    const broker = rig.cluster.broker(3);
    const [doomed, spared] = broker.logDirectories;
    await rig.createTopic(mode, Array(2).fill([3, 1, 2]));
    for (const [partition, directory] of [doomed, spared].entries()) {
      await moveTo(broker, mode, directory, partition);
      await arrives(broker, mode, directory, partition);
    }
    const load = await rig.startLoad(mode, 2);
    await load.progress();
    await broker.failLogDirectory({ directory: doomed, mode });

    await eventually(async () => {
      const { partitions } = (await rig.client.metadata([mode])).topics[0];
      expect(partitions).toMatchObject([
        { leaderId: 1, offlineReplicas: [3], isrNodes: [1, 2] },
        { leaderId: 3, offlineReplicas: [] },
      ]);
    });
    await load.progress();
    expect(await metric(broker, 'log_logmanager_offlinelogdirectorycount')).toBe(1);
    expect(await metric(broker, 'server_replicamanager_offlinereplicacount')).toBeGreaterThan(0);
    expect((await describeLogDirs(broker, mode))[doomed]).toBe(ErrorCode.KAFKA_STORAGE_ERROR);
    expect(await moveTo(broker, mode, doomed, 1)).toBe(ErrorCode.KAFKA_STORAGE_ERROR);

    await broker.repairLogDirectories();
    await broker.stop();
    await broker.start();
    await rig.cluster.waitUntilHealthy();
    await load.finish();
    for (const partition of [0, 1]) await expectSameLogs(rig.cluster.brokers, mode, partition);
  },
);
