import { TransactionalProducer } from '@odradek/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { connectClient } from '../../support/groups.ts';
import { lacks } from '../../support/requirements.ts';
import { useCluster } from './harness.ts';

const TWO_HOURS_MS = 7_200_000;

describe.skipIf(lacks('java'))("Kafka's tool for transactions", () => {
  const { cluster, tool, refusal } = useCluster({
    topics: ['orders', 'audit'].map((name) => ({ name, partitions: 1 })),
  });

  function connect() {
    const client = connectClient(cluster());
    onTestFinished(() => client.close());
    return client;
  }

  it('lists and describes an open transaction and its producer, and ends it', async () => {
    const producer = await TransactionalProducer.start(connect(), 'checkout', 600_000);
    const target = { topic: 'orders', partition: 0 };
    await producer.addPartitions([target]);
    await producer.send(target, [{ value: Buffer.from('a') }, { value: Buffer.from('b') }]);
    const { producerId } = producer.identity;

    const [listed, described, producers] = await Promise.all([
      tool('transactions', 'list'),
      tool('transactions', 'describe --transactional-id checkout'),
      tool('transactions', 'describe-producers --topic orders --partition 0'),
    ]);
    expect(listed).toMatch(new RegExp(`checkout \\d ${producerId} Ongoing`));
    expect(described).toMatch(new RegExp(`\\d checkout ${producerId} 0 Ongoing 600000 \\d+ \\d+ orders-0`));
    expect(producers).toMatch(new RegExp(`\\n${producerId} 0 -1 1 \\d+ 0`));

    await tool('transactions', 'forceTerminateTransaction --transactionalId checkout');
    await expect(producer.end('commit')).rejects.toThrow(/fenced/i);
  });

  it('explains that a transactional id is unknown', async () => {
    expect(await refusal('transactions', 'describe --transactional-id absent')).toMatch(/could not be found/);
  });

  it('sees that an old transaction does not hang, since its coordinator knows it, and aborts it in a partition', async () => {
    const client = connect();
    const producer = await TransactionalProducer.start(client, 'slow', 600_000);
    await producer.addPartitions([{ topic: 'audit', partition: 0 }]);
    const record = { value: Buffer.from('a'), timestamp: Date.now() - TWO_HOURS_MS };
    await producer.send({ topic: 'audit', partition: 0 }, [record]);

    expect((await tool('transactions', 'find-hanging --topic audit')).trim()).toMatch(/^Topic Partition .*$/);
    await tool('transactions', 'abort --topic audit --partition 0 --start-offset 0');
    expect(await tool('transactions', 'describe-producers --topic audit --partition 0')).toMatch(
      new RegExp(`\\n${producer.identity.producerId} 0 \\d+ 0 \\d+ None`),
    );
  });
});
