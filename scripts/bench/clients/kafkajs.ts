import { readFileSync } from 'node:fs';
import kafkajs from 'kafkajs';
import { elapsedMs } from '../statistics.ts';
import type { Client } from './load.ts';
import { payloadFile } from './payloads.ts';

const { CompressionTypes, Kafka, logLevel, Partitioners } = kafkajs;

/** kafkajs does no batching of its own. */
const RECORDS_PER_SEND = 1000;
const SENDS_IN_FLIGHT = 5;

/** In this process, so that it stays compiled. It has no codec but gzip, and no idempotence by default. */
export const kafkajsProducer: Client = async (stage, load) => {
  const lines = readFileSync(payloadFile(stage, load), 'utf8').split('\n', RECORDS_PER_SEND);
  const messages = lines.map((line) => ({ value: Buffer.from(line) }));
  const compression = load.codec === 'gzip' ? CompressionTypes.GZIP : CompressionTypes.None;
  const kafka = new Kafka({ brokers: stage.bootstrapServers.split(','), logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  let left = load.count;
  const send = async () => {
    while (left > 0) {
      const some = messages.slice(0, left);
      left -= some.length;
      await producer.send({ topic: load.topic, compression, messages: some });
    }
  };
  try {
    await producer.connect();
    return (await elapsedMs(() => Promise.all(Array.from({ length: SENDS_IN_FLIGHT }, send)))) / 1000;
  } finally {
    await producer.disconnect();
  }
};
