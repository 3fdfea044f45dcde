import { setTimeout as sleep } from 'node:timers/promises';
import { Consumer, Producer, stringDeserializers, stringSerializers } from '@platformatic/kafka';
import { USES_WORKAROUNDS } from './workarounds.js';

const RETRY_DELAY_MS = 500;

/** From kafkajs's options, which differ only in name. */
const optionsOf = ({ brokers, ssl, sasl }) => ({
  clientId: 'platformatic',
  bootstrapBrokers: brokers,
  ...(ssl && { tls: ssl }),
  ...(sasl && { sasl: { ...sasl, mechanism: sasl.mechanism.toUpperCase() } }),
});

export async function produce(connection, topic, compression, records) {
  const producer = new Producer({ ...optionsOf(connection), serializers: stringSerializers });
  await send(producer, { compression, messages: records.map((record) => ({ topic, ...record })) });
  await producer.close();
}

/** A Producer's own retries all go to the leader that it first knew. Sending again may repeat records. */
async function send(producer, request) {
  try {
    await producer.send(request);
  } catch (error) {
    const isRefused = error.findBy?.('code', 'PLT_KFK_NETWORK')?.cause?.code === 'ECONNREFUSED';
    if (!USES_WORKAROUNDS || !isRefused) throw error;
    console.error('Sending again:', error.message);
    producer.clearMetadata();
    await sleep(RETRY_DELAY_MS);
    await send(producer, request);
  }
}

/** A Consumer never looks for a new coordinator, so the application replaces one that fails. */
export async function consume(connection, topic, groupId, show) {
  let consumer;

  async function join() {
    consumer = new Consumer({ ...optionsOf(connection), groupId, deserializers: stringDeserializers });
    const stream = await consumer.consume({
      topics: [topic],
      mode: 'committed',
      fallbackMode: 'earliest',
      // As in its README.
      sessionTimeout: 10_000,
      heartbeatInterval: 500,
    });
    stream.on('data', show);
    if (USES_WORKAROUNDS) stream.once('error', replace);
  }

  async function replace(error) {
    console.error('Replacing the consumer:', error.message);
    await consumer.close(true).catch(({ message }) => console.error('It could not leave:', message));
    await join().catch(replace);
  }

  await join();
  return () => consumer.close(true);
}
