import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Broker } from '@odradek/cluster';
import { Kafka, logLevel } from 'kafkajs';
import { expect, it } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { controllerFirst, createOn, logOf, metricOf, read, stateOf, write } from './support.ts';

const overrides = {
  'zookeeper.session.timeout.ms': 2000,
  'offsets.topic.num.partitions': 3,
  'transaction.state.log.num.partitions': 3,
};

const untilSessions = (brokers: readonly Broker[], live: 0 | 1) =>
  eventually(async () => {
    for (const broker of brokers) expect(await metricOf(broker, 'odradek_zookeeper_session_live')).toBe(live);
  });

/** A new producer commits the value in a transaction, and a new member of a group reads it. */
async function passThrough(kafka: Kafka, value: string): Promise<void> {
  const producer = kafka.producer({ transactionalId: value });
  const consumer = kafka.consumer({ groupId: value, maxWaitTimeInMs: 50 });
  try {
    await producer.connect();
    const transaction = await producer.transaction();
    await transaction.send({ topic: 'orders', messages: [{ value }] });
    await transaction.commit();
    const values = [];
    await consumer.subscribe({ topic: 'orders', fromBeginning: true });
    await consumer.run({ eachMessage: async ({ message }) => void values.push(String(message.value)) });
    await expect.poll(() => values).toContain(value);
    await consumer.commitOffsets([{ topic: 'orders', partition: 0, offset: '1' }]);
  } finally {
    await Promise.all([producer.disconnect(), consumer.disconnect()]);
  }
}

it('records, groups and transactions go on without ZooKeeper, and its return disturbs nothing', async () => {
  await using cluster = await startTestCluster({ overrides });
  const brokers = await controllerFirst(cluster);
  const kafka = new Kafka({ brokers: cluster.bootstrapServers, logLevel: logLevel.NOTHING });
  await createOn(brokers, 'orders');
  await createOn(brokers.toReversed(), 'plain');
  await passThrough(kafka, 'before');
  const epochs = () =>
    Promise.all(brokers.map(async (broker) => (await stateOf(broker)).control.brokerEpoch));
  const epochsBefore = await epochs();

  await cluster.zookeeper.kill();
  await untilSessions(brokers, 0);
  await write(brokers[0], 'plain', ['during']);
  expect(await read(brokers[1], 'plain')).toEqual(['during']);
  await passThrough(kafka, 'during');

  await cluster.zookeeper.start();
  await untilSessions(brokers, 1);
  await createOn(brokers, 'after');
  expect(await epochs()).toEqual(epochsBefore);
});

it('a broker that serves through an outage exits when ZooKeeper comes back empty', async () => {
  // Its files must be this user's to remove, which a container's are not.
  await using cluster = await startTestCluster({
    brokers: 1,
    zookeeper: 'embedded',
    overrides: { 'zookeeper.session.timeout.ms': 1000 },
  });
  const [broker] = cluster.brokers;
  await createOn([broker], 'alone');
  await cluster.zookeeper.kill();
  await untilSessions([broker], 0);
  await write(broker, 'alone', ['during']);

  rmSync(join(cluster.dataDirectory, 'zookeeper-embedded', 'journal'));
  await cluster.zookeeper.start();
  await eventually(() => expect(logOf(broker)).toContain('holds no cluster'));
});
