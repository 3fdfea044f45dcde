import kafkajs from 'kafkajs';
import { USES_WORKAROUNDS } from './workarounds.js';

const { CompressionTypes, Kafka } = kafkajs;

const ABORT_CHANCE = 0.3;

/** By default kafkajs logs to standard output, which carries the records. */
const logCreator = () => (entry) => console.error(JSON.stringify(entry.log));

export async function produce(connection, topic, codec, messages) {
  // The default of 5 gives a failover about 9 s.
  const options = USES_WORKAROUNDS ? { retry: { retries: 8 } } : {};
  const producer = new Kafka({ ...connection, logCreator }).producer(options);
  const compression = { none: CompressionTypes.None, gzip: CompressionTypes.GZIP }[codec];
  await producer.connect();
  await producer.send({ topic, compression, messages });
  await producer.disconnect();
}

export async function consume(connection, topic, groupId, show) {
  const consumer = new Kafka({ ...connection, logCreator }).consumer({ groupId });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => show(message) });
  return () => consumer.disconnect();
}

/**
 * kafkajs cannot retry a commit, and its consumer does not ask for stable offsets. So the application replaces a
 * producer that fails, and keeps track of what is committed.
 */
export async function transform(connection, topic, name) {
  const kafka = new Kafka({ ...connection, logCreator });
  const consumer = kafka.consumer({ groupId: name });
  let producer, committed;

  async function committedOffsets() {
    const admin = kafka.admin();
    try {
      await admin.connect();
      const [{ partitions }] = await admin.fetchOffsets({ groupId: name, topics: [topic] });
      return new Map(partitions.map(({ partition, offset }) => [partition, Number(offset)]));
    } finally {
      await admin.disconnect();
    }
  }

  /** Returns whether the batch is done with. */
  async function attempt({ partition, messages }) {
    if (!producer) {
      producer = kafka.producer({ transactionalId: name, idempotent: true, maxInFlightRequests: 1 });
      await producer.connect();
    }
    const transaction = await producer.transaction();
    // A new producer's first transaction begins only once its predecessor's last has ended, one way or the other.
    committed ??= await committedOffsets();
    const fresh = messages.filter(({ offset }) => Number(offset) >= committed.get(partition));
    if (fresh.length === 0) return transaction.abort().then(() => true);

    const results = fresh.map(({ key, value }) => ({ partition, key, value: String(value).toUpperCase() }));
    await transaction.send({ topic: name, messages: results });
    const end = Number(fresh.at(-1).offset) + 1;
    const topics = [{ topic, partitions: [{ partition, offset: String(end) }] }];
    await transaction.sendOffsets({ consumerGroupId: name, topics });
    if (Math.random() < ABORT_CHANCE) return transaction.abort().then(() => false);
    await transaction.commit();
    committed.set(partition, end);
    return true;
  }

  async function dropProducer(error) {
    if (!USES_WORKAROUNDS) throw error;
    console.error('Replacing the producer:', error.message);
    await producer.disconnect();
    producer = committed = undefined;
    return false;
  }

  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    async eachBatch({ batch, heartbeat }) {
      while (!(await attempt(batch).catch(dropProducer))) await heartbeat();
    },
  });
  return () => consumer.disconnect();
}
