// npx vitest run
import { Kafka } from 'kafkajs';
import { startCluster } from 'odradek';
import { expect, onTestFinished, test } from 'vitest';

test('each order is stored once, through a lost acknowledgement and a dead leader', async () => {
  const cluster = await startCluster({ topics: [{ name: 'orders' }] });
  onTestFinished(() => cluster.close());
  const producer = new Kafka(cluster.clientSettings().kafkajs).producer({ idempotent: true });
  await producer.connect();
  onTestFinished(() => producer.disconnect());

  await cluster.inject({ api: 'Produce', topic: 'orders', action: 'dropResponse' });
  await producer.send({ topic: 'orders', messages: [{ value: 'order-1' }] });
  const [lost, retry] = await cluster.requests({ api: 'Produce', atLeast: 2 });
  expect(lost.fault.action).toBe('dropResponse');
  expect(retry.partitions[0].sequence).toBe(lost.partitions[0].sequence);

  const leader = await cluster.leader('orders', 0);
  await leader.kill();
  await producer.send({ topic: 'orders', messages: [{ value: 'order-2' }] });
  const [last] = await cluster.requests({ api: 'Produce', last: 1 });
  expect(last.broker).not.toBe(leader.id);

  expect(await cluster.records('orders')).toMatchObject([{ value: 'order-1' }, { value: 'order-2' }]);
}, 60_000);
