import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest';
import { ElectionType, ElectLeadersApi, ErrorCode, FetchApi } from '@odradek/protocol';
import { eventually } from '../../support/eventually.ts';
import { batchOf, connect, expectSameLogs, metric, produceOn, replicaOf, Rig } from './support.ts';

const { NONE } = ErrorCode;
let rig: Rig;

beforeAll(async () => {
  rig = await Rig.start({
    brokers: 4,
    overrides: { 'replica.lag.time.max.ms': 30_000, 'zookeeper.session.timeout.ms': 30_000 },
  });
});
afterEach(async () => {
  await rig.cluster.heal();
  await Promise.all(
    rig.cluster.brokers.filter(({ state }) => state === 'stopped').map((broker) => broker.start()),
  );
  await rig.cluster.waitUntilHealthy();
});
afterAll(() => rig?.close());

/** Three brokers that are not the controller, so that cutting them apart sets off no election. */
async function createOnBystanders(topic: string) {
  const controller = await rig.cluster.controller();
  const brokers = rig.cluster.brokers.filter((broker) => broker !== controller);
  await rig.createTopic(topic, [brokers.map(({ id }) => id)], { 'min.insync.replicas': '2' });
  return brokers;
}

const reaches = (broker, topic, expected) =>
  eventually(async () => expect(await replicaOf(broker, topic)).toMatchObject(expected));

it('below min.insync.replicas refuses acks=all, and shows acks=1 only once a follower is back', async () => {
  const [leader, second, third] = await createOnBystanders('scarce');
  const connection = await connect(leader);
  await third.kill();
  expect(await produceOn(connection, 'scarce', batchOf(['a']))).toMatchObject({ errorCode: NONE });
  expect(await metric(leader, 'server_replicamanager_underreplicatedpartitions')).toBe(1);
  await second.kill();
  await reaches(leader, 'scarce', { isr: [leader.id] });
  expect(await metric(leader, 'server_replicamanager_underminisrpartitioncount')).toBe(1);

  expect(await produceOn(connection, 'scarce', batchOf(['refused']))).toMatchObject({
    errorCode: ErrorCode.NOT_ENOUGH_REPLICAS,
  });
  expect(await produceOn(connection, 'scarce', batchOf(['b']), 1)).toMatchObject({
    errorCode: NONE,
    baseOffset: 1,
  });
  expect(await rig.readAll('scarce')).toEqual(['a']);
  expect(await rig.client.fetch('scarce', 0, 2)).toMatchObject({ records: [], highWatermark: 1 });
  await second.start();
  await eventually(async () => expect(await rig.readAll('scarce')).toEqual(['a', 'b']));
  expect(await metric(leader, 'server_replicamanager_isrexpands_total')).toBeGreaterThan(0);
});

it("truncates a dead leader's unreplicated tail when it returns", async () => {
  const brokers = await createOnBystanders('forked');
  const [leader, ...followers] = brokers;
  await rig.write('forked', ['shared']);
  for (const follower of followers) await rig.cluster.cut(leader, follower);
  const connection = await connect(leader);
  expect(await produceOn(connection, 'forked', batchOf(['lost']), 1)).toMatchObject({ errorCode: NONE });
  expect(await produceOn(connection, 'forked', batchOf(['lost too']), -1, 50)).toMatchObject({
    errorCode: ErrorCode.REQUEST_TIMED_OUT,
    baseOffset: -1,
  });
  await leader.kill();
  await rig.write('forked', ['x', 'y', 'z']);
  await rig.cluster.heal();
  await leader.start();

  await expectSameLogs(brokers, 'forked');
  expect(await rig.readAll('forked')).toEqual(['shared', 'x', 'y', 'z']);
  expect(readFileSync(leader.logFile, 'utf8')).toContain('Truncating forked-0 from 3 to 1');
});

it('knows a repeated batch after a failover, and after all replicas have crashed', async () => {
  const brokers = await createOnBystanders('repeated');
  const producer = await rig.newProducer();
  const send = (baseSequence) =>
    rig.client.produce('repeated', 0, [{ value: Buffer.from(String(baseSequence)) }], {
      ...producer,
      baseSequence,
    });
  expect([await send(0), await send(1), await send(0)]).toEqual([0, 1, 0]);
  await brokers[0].kill();
  expect([await send(1), await send(2)]).toEqual([1, 2]);
  await Promise.all(brokers.slice(1).map((broker) => broker.kill()));
  await Promise.all(brokers.map((broker) => broker.start()));
  await rig.cluster.waitUntilHealthy();
  expect([await send(0), await send(2), await send(3)]).toEqual([0, 2, 3]);
  await expect(send(9)).rejects.toMatchObject({ code: ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER });
  expect(await rig.readAll('repeated')).toEqual(['0', '1', '2', '3']);
});

it('calls a retry from before the last five batches a duplicate, once it is committed', async () => {
  const [first, leader, third] = await createOnBystanders('late');
  const producer = await rig.newProducer();
  const batch = (baseSequence) => batchOf([String(baseSequence)], { ...producer, baseSequence });
  const { DUPLICATE_SEQUENCE_NUMBER, REQUEST_TIMED_OUT } = ErrorCode;
  expect(await produceOn(await connect(first), 'late', batch(0))).toMatchObject({ errorCode: NONE });
  await first.kill();
  await reaches(leader, 'late', { role: 'leader' });
  const connection = await connect(leader);
  const send = async (sequence, acks = -1, timeoutMs = 30_000) =>
    (await produceOn(connection, 'late', batch(sequence), acks, timeoutMs)).errorCode;
  for (const sequence of [1, 2, 3, 4, 5]) expect(await send(sequence)).toBe(NONE);
  expect(await send(0)).toBe(DUPLICATE_SEQUENCE_NUMBER);

  await rig.cluster.cut(leader, third);
  for (const sequence of [6, 7, 8, 9, 10, 11]) expect(await send(sequence, 1)).toBe(NONE);
  expect([await send(6, 1), await send(6, -1, 50)]).toEqual([DUPLICATE_SEQUENCE_NUMBER, REQUEST_TIMED_OUT]);
  await rig.cluster.heal();
  expect(await send(6)).toBe(DUPLICATE_SEQUENCE_NUMBER);
  expect(await send(11)).toBe(NONE);
  expect(await rig.readAll('late')).toEqual(Array.from({ length: 12 }, (_, index) => String(index)));
});

it('ends a waiting produce and a waiting fetch when leadership moves', async () => {
  const [preferred, leader, third] = await createOnBystanders('deposed');
  await preferred.stop();
  await preferred.start();
  await rig.cluster.waitUntilHealthy();
  await rig.cluster.cut(leader, third);
  const topics = [
    { topic: 'deposed', partitions: [{ partition: 0, fetchOffset: 0, partitionMaxBytes: 1000 }] },
  ];
  const fetching = (await connect(leader)).send(FetchApi, { maxWaitMs: 600_000, minBytes: 1, topics });
  const producing = produceOn(await connect(leader), 'deposed', batchOf(['a']), -1, 600_000);
  await reaches(leader, 'deposed', { role: 'leader', logEndOffset: 1, highWatermark: 0 });

  const topicPartitions = [{ topic: 'deposed', partitions: [0] }];
  await rig.client.sendToAny(ElectLeadersApi, { electionType: ElectionType.PREFERRED, topicPartitions });
  expect(await producing).toMatchObject({ errorCode: ErrorCode.REQUEST_TIMED_OUT, baseOffset: -1 });
  expect((await fetching).responses[0].partitions[0].errorCode).toBe(ErrorCode.NOT_LEADER_OR_FOLLOWER);
});
