import { setTimeout as sleep } from 'node:timers/promises';
import { Admin, Consumer, Producer, stringDeserializers, stringSerializers } from '@platformatic/kafka';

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
    if (error.findBy?.('code', 'PLT_KFK_NETWORK')?.cause?.code !== 'ECONNREFUSED') throw error;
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
    const stream = await consumer.consume({ topics: [topic], mode: 'committed', fallbackMode: 'earliest' });
    stream.on('data', show);
    void failureOf(consumer, stream).then(replace);
  }

  async function replace(reason) {
    if (consumer.closed) return;
    console.error('Replacing the consumer:', reason);
    const { memberId } = consumer;
    // With its connections open, its next group request would throw an uncaught TypeError.
    await consumer.connections.close();
    consumer.close(true).catch((error) => console.error('It could not leave:', error.message));
    if (memberId) await removeMember(connection, groupId, memberId);
    await join().catch(replace);
  }

  await join();
  return () => consumer.close(true);
}

/** The stream's error comes seconds late, and only if the dead broker led one of its partitions. */
function failureOf(consumer, stream) {
  const coordinator = consumer.currentMetadata.brokers.get(consumer.coordinatorId);
  return new Promise((resolve) => {
    stream.on('error', resolve);
    consumer.on('client:broker:disconnect', ({ broker: { host, port } }) => {
      if (host === coordinator.host && port === coordinator.port) resolve('its coordinator hung up');
    });
  });
}

/** Otherwise the next JoinGroup waits for this member's session to end, which outlasts the request's timeout. */
async function removeMember(connection, groupId, memberId) {
  for (;;) {
    const admin = new Admin(optionsOf(connection));
    try {
      return await admin.removeMembersFromConsumerGroup({ groupId, members: [{ memberId }] });
    } catch (error) {
      if (error.findBy('apiId', 'UNKNOWN_MEMBER_ID')) return;
      console.error(error.message);
    } finally {
      await admin.close();
    }
    await sleep(RETRY_DELAY_MS);
  }
}
