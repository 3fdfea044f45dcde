import { Partitioners } from 'kafkajs';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { Group } from '@odradek/client';
import { type Cluster, connectCluster } from '@odradek/cluster';
import { ConsumerGroupHeartbeatApi } from '@odradek/protocol';
import { startTestCluster } from '../../support/cluster.ts';
import { connectClient } from '../../support/groups.ts';
import { kafkaJs, metadataOf } from './support.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startTestCluster({ overrides: { 'group.initial.rebalance.delay.ms': 0 } });
});

const valuesOf = async (topic, options?) => (await cluster.records(topic, options)).map(({ value }) => value);

async function connected(client) {
  await client.connect();
  onTestFinished(() => client.disconnect());
  return client;
}

it('creates a topic where it is told to, and moves its leader for good', async () => {
  const assignment = [
    [3, 1],
    [2, 3],
  ];
  expect(await cluster.createTopic({ name: 'placed', assignment })).toBe('placed');
  const layoutAt = async (broker) =>
    (await metadataOf(broker))
      .partitionsOf('placed')
      .map(({ leaderId, replicaNodes }) => [leaderId, replicaNodes]);
  for (const broker of cluster.brokers)
    expect(await layoutAt(broker)).toEqual([
      [3, [3, 1]],
      [2, [2, 3]],
    ]);

  expect(await cluster.moveLeader('placed', 0)).toBe(cluster.broker(1));
  expect(await cluster.moveLeader('placed', 1, cluster.broker(3))).toBe(cluster.broker(3));
  expect(await cluster.moveLeader('placed', 1, 3)).toBe(cluster.broker(3));
  for (const broker of cluster.brokers)
    expect(await layoutAt(broker)).toEqual([
      [1, [1, 3]],
      [3, [3, 2]],
    ]);

  await expect(cluster.moveLeader('placed', 0, 2)).rejects.toThrow('Broker 2 has no replica of placed-0');
  await expect(cluster.moveLeader('placed', 2)).rejects.toThrow('no partition 2 of placed');
  await expect(cluster.createTopic({ name: 'placed' })).rejects.toThrow('exists already');
  await expect(cluster.createTopic({ name: 'other', assignment: [[9]] })).rejects.toThrow(
    'Cannot create topic other',
  );
});

it('puts a key where Java does, and reads back all of a record', async () => {
  await cluster.createTopic({ name: 'keyed', partitions: 7 });
  const keys = ['a', 'bb', 'ccc', 'dddd', 'čaj', 'a'];
  const headers = { trace: 'x', hop: ['1', null, '3'] };
  const written = await cluster.produce(
    'keyed',
    keys.map((key, index) => ({ key, value: `v${index}`, headers, timestamp: 1000 + index })),
  );

  const partitionMetadata = Array.from({ length: 7 }, (_, partitionId) => ({ partitionId, leader: 1 }));
  const likeJava = Partitioners.DefaultPartitioner();
  const partitions = keys.map((key) => likeJava({ topic: 'keyed', partitionMetadata, message: { key } }));
  expect(written.map(({ partition }) => partition)).toEqual(partitions);
  const expected = keys.map((key, index) => ({
    ...written[index],
    key,
    value: `v${index}`,
    headers,
    timestamp: 1000 + index,
  }));
  expect(await cluster.records('keyed')).toEqual(expected.toSorted((a, b) => a.partition - b.partition));
  expect(await cluster.records('keyed', { partition: partitions[5], fromOffset: written[5].offset })).toEqual(
    [expected[5]],
  );
  expect(await cluster.records('keyed', { limit: 2 })).toHaveLength(2);
});

it('keeps bytes as they are, over HTTP too', async () => {
  const remote = await connectCluster(cluster.address);
  await remote.createTopic({ name: 'bytes' });
  const bytes = Buffer.from([0xff, 0, 0xc8]);
  await remote.produce('bytes', ['é', new Uint8Array(bytes), { key: '', headers: { raw: bytes } }]);
  expect(await remote.records('bytes', { encoding: 'bytes' })).toMatchObject([
    { key: null, value: Buffer.from('é') },
    { value: bytes },
    { key: Buffer.alloc(0), value: null, headers: { raw: bytes } },
  ]);
  await expect(remote.records('bytes')).rejects.toThrow('Offset 1 of bytes-0 is not UTF-8');
  await expect(remote.produce('bytes', [{ value: 42 }])).rejects.toThrow(
    'produce.records[0].value must be a string',
  );
  await expect(remote.produce('bytes', ['x'.repeat(2_000_000)])).rejects.toThrow('MESSAGE_TOO_LARGE');
  await expect(remote.produce('bites', ['x'])).rejects.toThrow('There is no topic bites.');
  await expect(remote.records('bites')).rejects.toThrow('There is no topic bites.');
});

it('waits for records, and is not struck by the faults of clients', async () => {
  const awaited = valuesOf('late', { count: 2 });
  await cluster.createTopic({ name: 'late' });
  await cluster.cut('brokers', 'clients');
  onTestFinished(() => cluster.heal());
  await cluster.produce('late', ['one']);
  await expect(cluster.records('late', { count: 2, timeoutMs: 0 })).rejects.toThrow(
    'Waited 0 ms for 2 of the records of late: it has 1.',
  );
  await cluster.produce('late', ['two']);
  expect(await awaited).toEqual(['one', 'two']);
});

it('tells committed records from the rest, and counts no marker as lag', async () => {
  await cluster.createTopic({ name: 'ledger' });
  const coordinator = await cluster.coordinator({ transactionalId: 'teller' });
  expect(coordinator.state).toBe('running');
  const producer = await connected(
    kafkaJs(cluster).producer({ transactionalId: 'teller', retry: { initialRetryTime: 10, retries: 20 } }),
  );
  for (const outcome of ['commit', 'abort']) {
    const transaction = await producer.transaction();
    await transaction.send({ topic: 'ledger', messages: [{ value: outcome }] });
    await transaction[outcome]();
  }
  expect(await valuesOf('ledger')).toEqual(['commit', 'abort']);
  expect(await valuesOf('ledger', { isolationLevel: 'read_committed', count: 1 })).toEqual(['commit']);

  await cluster.coordinator('auditors');
  const consumer = await connected(
    kafkaJs(cluster).consumer({ groupId: 'auditors', heartbeatInterval: 100, maxWaitTimeInMs: 50 }),
  );
  await consumer.subscribe({ topic: 'ledger', fromBeginning: true });
  await consumer.run({ autoCommit: false, eachMessage: async () => undefined });
  expect(await cluster.waitForGroup('auditors', { stable: true, members: 1 })).toMatchObject({
    members: [{ partitions: [{ topic: 'ledger', partition: 0 }] }],
  });
  await expect(cluster.waitForGroup('auditors', { members: 2, lag: 0, timeoutMs: 0 })).rejects.toThrow(
    /^Waited 0 ms for group auditors: its member count is 1 \(.+\); its lag is \d; ledger-0 has no commit and ends at \d\.$/,
  );
  await consumer.commitOffsets([{ topic: 'ledger', partition: 0, offset: '1' }]);
  expect((await cluster.waitForGroup('auditors', { lag: 0 })).offsets).toEqual([
    { topic: 'ledger', partition: 0, committedOffset: 1, endOffset: 4, lag: 0 },
  ]);
});

it('makes the members of a classic group join again', async () => {
  await expect(cluster.rebalance('classic')).rejects.toThrow('Group classic has no members.');
  await cluster.createTopic({ name: 'classic' });
  const consumer = await connected(
    kafkaJs(cluster).consumer({ groupId: 'classic', heartbeatInterval: 100, maxWaitTimeInMs: 50 }),
  );
  await consumer.subscribe({ topic: 'classic' });
  await consumer.run({ eachMessage: async () => undefined });
  await cluster.waitForGroup('classic');
  const syncs = await cluster.requests({ api: 'SyncGroup', group: 'classic', atLeast: 1 });
  await cluster.rebalance('classic');
  await cluster.waitForGroup('classic');
  const [next] = await cluster.requests({
    api: 'SyncGroup',
    group: 'classic',
    cursor: syncs.cursor,
    atLeast: 1,
  });
  expect(next.generation).toBe(syncs.at(-1).generation + 1);
});

it('gives the members of a group of the consumer protocol a new epoch', async () => {
  await cluster.createTopic({ name: 'modern' });
  const client = connectClient(cluster);
  onTestFinished(() => client.close());
  const member = { groupId: 'modern', memberId: 'one' };
  const beat = (fields) =>
    new Group(client, 'modern').ask(ConsumerGroupHeartbeatApi, { ...member, ...fields }, (it) => it);
  const { memberEpoch } = await beat({
    memberEpoch: 0,
    rebalanceTimeoutMs: 60_000,
    subscribedTopicNames: ['modern'],
    topicPartitions: [],
  });
  expect(await cluster.waitForGroup('modern', { stable: true, members: 1, lag: 0 })).toMatchObject({
    members: [{ memberId: 'one', partitions: [{ topic: 'modern', partition: 0 }] }],
  });
  await cluster.rebalance('modern');
  await expect(cluster.waitForGroup('modern', { timeoutMs: 0 })).rejects.toThrow(
    /it is (Assigning|Reconciling)/,
  );
  expect((await beat({ memberEpoch })).memberEpoch).toBe(memberEpoch + 1);
  await cluster.waitForGroup('modern');
});

it('follows a coordinator and a leader that are killed', async () => {
  const first = await cluster.coordinator('survivors');
  const others = cluster.brokers.filter((broker) => broker !== first).map(({ id }) => id);
  await cluster.createTopic({ name: 'survivor', assignment: [[first.id, ...others]] });
  await cluster.produce('survivor', ['before']);
  await first.kill();
  await cluster.produce('survivor', ['after']);
  expect(await valuesOf('survivor')).toEqual(['before', 'after']);
  expect(others).toContain((await cluster.coordinator('survivors')).id);
  expect(await cluster.waitForGroup('survivors', { members: 0 })).toMatchObject({ state: 'Dead', lag: null });
});
