import type { Cluster } from '@odradek/cluster';
import { batchDeleteHorizonMs, batchRecordCount, isControlBatch } from '@odradek/protocol';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startTestCluster } from '../../support/cluster.ts';
import { eventually } from '../../support/eventually.ts';
import { kcatReadAll } from '../../support/kcat.ts';
import { storedBatches } from '../../support/replica-logs.ts';
import { lacks } from '../../support/requirements.ts';

const TRANSACTIONS = [
  ['a', 'old', 'commit'],
  ['b', 'last', 'commit'],
  ['b', 'aborted', 'abort'],
  ['a', 'last', 'commit'],
  ['a', 'aborted', 'abort'],
] as const;
const LAST_VALUES = ['b=last', 'a=last'];

/** Each batch has a segment of its own, and so stays as a bare header when it is emptied. */
const COMPACTED = {
  'cleanup.policy': 'compact',
  'segment.bytes': 100,
  'min.cleanable.dirty.ratio': 0,
  'max.compaction.lag.ms': 100,
};
/** `stored` has a letter for each batch: data, marker, marker with a delete horizon, or a dash if emptied. */
const TOPICS = [
  { name: 'uncompacted', configs: {}, stored: 'DMDMDMDMDM', values: ['a=old', ...LAST_VALUES] },
  { name: 'markers-kept', configs: COMPACTED, stored: '-HDM-HDM-H', values: LAST_VALUES },
  {
    name: 'markers-gone',
    configs: { ...COMPACTED, 'delete.retention.ms': 0 },
    stored: '--DM--DM--',
    values: LAST_VALUES,
  },
];

let cluster: Cluster;
let kafka: Kafka;

function letterOf(batch: Buffer) {
  if (batchRecordCount(batch) === 0) return '-';
  if (!isControlBatch(batch)) return 'D';
  return batchDeleteHorizonMs(batch) === undefined ? 'M' : 'H';
}

beforeAll(async () => {
  cluster = await startTestCluster({
    brokers: 1,
    overrides: { 'log.cleaner.backoff.ms': 100 },
    topics: TOPICS.map(({ name, configs }) => ({ name, partitions: 1, configs })),
  });
  kafka = new Kafka({ brokers: cluster.bootstrapServers, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({
    transactionalId: 'writer',
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  for (const [key, value, outcome] of TRANSACTIONS) {
    const transaction = await producer.transaction();
    await transaction.sendBatch({
      topicMessages: TOPICS.map(({ name }) => ({ topic: name, messages: [{ key, value }] })),
    });
    await transaction[outcome]();
  }
  await producer.disconnect();
  await eventually(() => {
    for (const { name, stored } of TOPICS) {
      expect(storedBatches(cluster.brokers[0], name, 0).map(letterOf).join('')).toBe(stored);
    }
  });
});

describe.each(TOPICS)('the committed records of $name', ({ name, values }) => {
  it.skipIf(lacks('kcat'))('reach kcat', async () => {
    expect((await kcatReadAll(cluster.bootstrapServers, name, '%k=%s\\n')).trimEnd().split('\n')).toEqual(
      values,
    );
  });

  it('reach kafkajs', async () => {
    const read: string[] = [];
    const consumer = kafka.consumer({ groupId: name, maxWaitTimeInMs: 100 });
    onTestFinished(() => consumer.disconnect());
    await consumer.connect();
    await consumer.subscribe({ topic: name, fromBeginning: true });
    await consumer.run({
      eachMessage: async ({ message: { key, value } }) => void read.push(`${key}=${value}`),
    });
    await eventually(() => expect(read).toEqual(values));
  });
});
