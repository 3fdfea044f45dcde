import { Consumer, Producer, stringDeserializers, stringSerializers } from '@platformatic/kafka';

const clientId = 'platformatic';

export async function produce(bootstrapBrokers, topic, compression, records) {
  const producer = new Producer({ clientId, bootstrapBrokers, serializers: stringSerializers });
  await producer.send({ compression, messages: records.map((record) => ({ topic, ...record })) });
  await producer.close();
}

export async function consume(bootstrapBrokers, topic, groupId, show) {
  const consumer = new Consumer({ clientId, bootstrapBrokers, groupId, deserializers: stringDeserializers });
  const stream = await consumer.consume({ topics: [topic], mode: 'committed', fallbackMode: 'earliest' });
  stream.on('data', show);
  return () => consumer.close(true);
}
