// An application on kafkajs. The argument names its form: see ../forms.ts.
import { setTimeout as sleep } from 'node:timers/promises';
import { Kafka, logLevel, Partitioners } from 'kafkajs';

const [form] = process.argv.slice(2);
const kafka = new Kafka({
  brokers: process.env.KAFKA_BOOTSTRAP_SERVERS.split(','),
  logLevel: logLevel.ERROR,
});
const isTransactional = ['transactional', 'offsets-outside-transaction'].includes(form);
const producer = kafka.producer({
  createPartitioner: Partitioners.DefaultPartitioner,
  ...(!['acks-1', 'no-idempotence'].includes(form) && { idempotent: true, maxInFlightRequests: 1 }),
  ...(isTransactional && { transactionalId: 'billing' }),
});
await producer.connect();

const write = (sender, records) =>
  sender.send({
    topic: 'invoices',
    acks: form === 'acks-1' ? 1 : -1,
    messages: records.map(({ key, value }) => ({ key, value })),
  });

async function produceAlone() {
  for (let number = 0; ; number++) {
    await write(producer, [{ key: `key-${number % 4}`, value: `invoice-${number}` }]);
    await sleep(50);
  }
}

async function consume() {
  const consumer = kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 500 });
  consumer.on(consumer.events.CRASH, () => process.exit(1));
  await consumer.subscribe({ topic: 'orders', fromBeginning: true });
  let work = Promise.resolve();
  const nextOffsets = new Map();

  async function eachBatch({ batch: { topic, partition, messages: fetched } }) {
    // When a leader moves, kafkajs may fetch the batch in hand from the new one too, and deliver both.
    const messages = fetched.filter(({ offset }) => Number(offset) >= (nextOffsets.get(partition) ?? 0));
    if (messages.length === 0) return;
    const offset = String(Number(messages.at(-1).offset) + 1);
    const commit = () => consumer.commitOffsets([{ topic, partition, offset }]);
    if (isTransactional) {
      const transaction = await producer.transaction();
      await write(transaction, messages);
      const topics = [{ topic, partitions: [{ partition, offset }] }];
      if (form === 'transactional') await transaction.sendOffsets({ consumerGroupId: 'billing', topics });
      await transaction.commit();
      if (form === 'transactional') nextOffsets.set(partition, Number(offset));
      else await commit();
    } else if (form === 'commit-first') {
      await commit();
      await write(producer, messages);
    } else if (form === 'auto-commit') {
      work = work.then(() => write(producer, messages));
    } else if (form === 'unawaited-send') {
      write(producer, messages).catch(console.error);
    } else {
      await write(producer, messages);
    }
  }
  // kafkajs commits a batch by itself once `eachBatch` has resolved.
  await consumer.run({ autoCommit: !isTransactional && form !== 'commit-first', eachBatch });
}

await (['producer', 'no-idempotence'].includes(form) ? produceAlone() : consume());
