import { readFileSync } from 'node:fs';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { expect, it } from 'vitest';
import { DeleteTopicsApi } from '@odradek/protocol';
import { ZnodePath } from '@odradek/zookeeper';
import { startTestCluster } from '../../support/cluster.ts';
import { connect as connectToBroker } from '../../support/connect.ts';
import { eventually } from '../../support/eventually.ts';
import { connect } from '../zookeeper/support.ts';

const NAMES = ['garbled', 'deleted', 'healthy'];

it('rebuilds damaged znodes while it can, and otherwise loses only the use of their topics', async (context) => {
  const cluster = await startTestCluster({ topics: NAMES.map((name) => ({ name, partitions: 1 })) });
  const zookeeper = await connect(context, cluster.zookeeper.connectString);
  const kafka = new Kafka({
    brokers: cluster.bootstrapServers,
    logLevel: logLevel.NOTHING,
    retry: { initialRetryTime: 50, maxRetryTime: 500, retries: 60 },
  });
  const produce = async (topic: string) => {
    const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    const sending = producer.send({ topic, messages: [{ value: 'value' }] });
    return Number((await sending.finally(() => producer.disconnect()))[0].baseOffset);
  };
  const stateOf = async (topic: string) =>
    JSON.parse(String((await zookeeper.getData(ZnodePath.partitionState(topic, 0))).data));
  const damage = async () => {
    await zookeeper.setData(ZnodePath.partitionState('garbled', 0), '{oops');
    for (const path of [ZnodePath.partitionState('deleted', 0), ZnodePath.partition('deleted', 0)])
      await zookeeper.remove(path);
  };
  expect(await Promise.all(NAMES.map(produce))).toEqual([0, 0, 0]);

  const before = await stateOf('deleted');
  const controller = await cluster.controller();
  await damage();
  await controller.kill();
  await cluster.waitUntilHealthy();
  expect(await Promise.all(NAMES.map(produce))).toEqual([1, 1, 1]);
  expect((await stateOf('deleted')).partition_epoch).toBeGreaterThan(before.partition_epoch);
  expect((await stateOf('garbled')).isr).toHaveLength(2);

  await Promise.all(cluster.brokers.map((broker) => broker.stop()));
  await damage();
  await zookeeper.remove(ZnodePath.metadataVersion);
  await Promise.all(cluster.brokers.map((broker) => broker.start()));
  expect(await produce('healthy')).toBe(2);
  const logs = cluster.brokers.map(({ logFile }) => readFileSync(logFile, 'utf8')).join('');
  for (const topic of ['garbled', 'deleted'])
    expect(logs).toContain(`${ZnodePath.partitionState(topic, 0)} is missing or unreadable`);

  // KafkaJS's admin waits until every partition of the cluster has a leader.
  const connection = await connectToBroker(cluster.bootstrapServers[0]);
  const { responses } = await connection.send(DeleteTopicsApi, {
    topics: [{ name: 'deleted' }],
    timeoutMs: 30_000,
  });
  expect(responses).toMatchObject([{ errorCode: 0 }]);
  // As the manual says.
  const state = '{"controller_epoch":1,"leader":-1,"leader_epoch":1000000,"isr":[],"last_known":[1,2,3]}';
  await zookeeper.setData(ZnodePath.partitionState('garbled', 0), state);
  await eventually(async () => expect((await stateOf('garbled')).isr).toHaveLength(3));
  expect(await produce('garbled')).toBe(2);
  expect((await zookeeper.getChildren(ZnodePath.topics)).sort()).toEqual(['garbled', 'healthy']);
  await cluster.close();
});
