import type { Cluster } from '@odradek/cluster';
import { batchRecordCount, readRecords } from '@odradek/protocol';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { startTestCluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { kcatReadAll } from '../support/kcat.ts';
import { storedBatches } from '../support/replica-logs.ts';
import { lacks } from '../support/requirements.ts';

const TOPIC = 'table';
const SEGMENT_BYTES = 16_384;
/** No segment holds two values, so the cleaner cannot merge the emptied batches with the records after them. */
const VALUE_BYTES = 9000;

/** Each row is the one batch of its own producer, so it stays when emptied. Null is a tombstone. */
const BATCHES = [
  { a: 'old' }, // emptied at the start of the log
  { a: 'last', b: null }, // loses its last record
  { c: 'old' }, // emptied, like the next two, between records
  { d: 'old' },
  { d: null },
  { c: 'last' },
  { e: 'old' },
  { f: 'last' },
  { e: null }, // emptied at the end of the log
];
const LAST_VALUES = ['a=last', 'c=last', 'f=last'];

let cluster: Cluster;
let kafka: Kafka;

async function writeAsNewProducer(batch: object) {
  const producer = kafka.producer({ idempotent: true, createPartitioner: Partitioners.DefaultPartitioner });
  const messages = Object.entries(batch).map(([key, value]) => ({
    key,
    value: value?.padEnd(VALUE_BYTES) ?? null,
  }));
  await producer.connect();
  try {
    await producer.send({ topic: TOPIC, messages });
  } finally {
    await producer.disconnect();
  }
}

beforeAll(async () => {
  const configs = {
    'cleanup.policy': 'compact',
    'segment.bytes': SEGMENT_BYTES,
    'min.cleanable.dirty.ratio': 0,
    'max.compaction.lag.ms': 500,
    'delete.retention.ms': 100,
  };
  cluster = await startTestCluster({
    brokers: 1,
    overrides: { 'log.cleaner.backoff.ms': 100, 'group.initial.rebalance.delay.ms': 0 },
    topics: [{ name: TOPIC, partitions: 1, configs }],
  });
  kafka = new Kafka({ brokers: cluster.bootstrapServers, logLevel: logLevel.NOTHING });
  for (const batch of BATCHES) await writeAsNewProducer(batch);

  await eventually(() => {
    const stored = storedBatches(cluster.brokers[0], TOPIC, 0);
    expect(stored.map((batch) => batchRecordCount(batch))).toEqual([0, 1, 0, 0, 0, 1, 0, 1, 0]);
    expect(stored.flatMap((batch) => readRecords(batch)).map(({ offset }) => offset)).toEqual([1, 6, 8]);
  });
});

it.skipIf(lacks('kcat'))('kcat reads the last value of each key, and finds the end', async () => {
  const lines = (await kcatReadAll(cluster.bootstrapServers, TOPIC, '%k=%s\\n')).trimEnd().split('\n');
  expect(lines.map((line) => line.trimEnd())).toEqual(LAST_VALUES);
});

// kafkajs advances by records, so it would ask for ever for a response that holds only emptied batches.
it('kafkajs reads the last value of each key, and what is written after the emptied end', async () => {
  const read: string[] = [];
  const consumer = kafka.consumer({ groupId: 'readers', maxWaitTimeInMs: 100 });
  onTestFinished(() => consumer.disconnect());
  await consumer.connect();
  await consumer.subscribe({ topic: TOPIC, fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ message: { key, value } }) => void read.push(`${key}=${value}`.trimEnd()),
  });
  await eventually(() => expect(read).toEqual(LAST_VALUES));

  await writeAsNewProducer({ g: 'new' });
  await eventually(() => expect(read).toEqual([...LAST_VALUES, 'g=new']));
});
