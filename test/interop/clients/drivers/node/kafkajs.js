import kafkajs from 'kafkajs';

const { CompressionTypes, Kafka } = kafkajs;

/** By default kafkajs logs to standard output, which carries the records. */
const logCreator = () => (entry) => console.error(JSON.stringify(entry.log));

export async function produce(brokers, topic, codec, messages) {
  const producer = new Kafka({ brokers, logCreator }).producer();
  const compression = { none: CompressionTypes.None, gzip: CompressionTypes.GZIP }[codec];
  await producer.connect();
  await producer.send({ topic, compression, messages });
  await producer.disconnect();
}

export async function consume(brokers, topic, groupId, show) {
  const consumer = new Kafka({ brokers, logCreator }).consumer({ groupId });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => show(message) });
  return () => consumer.disconnect();
}
