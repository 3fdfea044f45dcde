import { statSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { KafkaClient } from '@odradek/client';
import type { Cluster } from '@odradek/cluster';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import { ErrorCode, ListOffsetsTimestamp, readRecords } from '@odradek/protocol';
import { startTestCluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { segmentFiles, storedBatches } from '../support/replica-logs.ts';

const SEGMENT_BYTES = 16_384;
const RETENTION_BYTES = 4 * SEGMENT_BYTES;
const KEYS = 20;

let cluster: Cluster;
let client: KafkaClient;

beforeAll(async () => {
  const topic = (name: string, configs: object) => ({
    name,
    partitions: 1,
    configs: { 'segment.bytes': SEGMENT_BYTES, ...configs },
  });
  cluster = await startTestCluster({
    overrides: { 'log.retention.check.interval.ms': 100, 'log.cleaner.backoff.ms': 100 },
    topics: [
      topic('by-size', { 'retention.bytes': RETENTION_BYTES }),
      topic('by-time', { 'retention.ms': 3_600_000 }),
      topic('synced', { 'flush.messages': 1 }),
      topic('table', {
        'cleanup.policy': 'compact',
        'min.cleanable.dirty.ratio': 0.01,
        'max.compaction.lag.ms': 500,
        'delete.retention.ms': 3_600_000,
      }),
    ],
  });
  const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
  client = new KafkaClient(platform, { bootstrapServers: cluster.bootstrapServers, retryTimeoutMs: 60_000 });
});

afterAll(() => client?.close());

const recordOf = (n: number) => ({
  key: Buffer.from(`key-${n % KEYS}`),
  value: Buffer.from(String(n).padEnd(500)),
});
const startOffsetOf = (topic: string) => client.listOffsets(topic, 0, ListOffsetsTimestamp.EARLIEST);

/** Writes numbered records while the leader is killed and started again. Returns how many. */
async function produceAcrossCrash(topic: string, producerId: number): Promise<number> {
  let count = 0;
  const send = async (batches: number) => {
    for (let sent = 0; sent < batches; sent++, count += 10) {
      const records = Array.from({ length: 10 }, (_, index) => recordOf(count + index));
      expect(
        await client.produce(topic, 0, records, { producerId, producerEpoch: 0, baseSequence: count }),
      ).toBe(count);
    }
  };
  await send(30);
  const leader = await cluster.leader(topic, 0);
  await Promise.all([send(60), leader.kill()]);
  await Promise.all([send(60), leader.start()]);
  await cluster.waitUntilHealthy();
  return count;
}

async function readNumbers(topic: string, fromOffset: number, endOffset: number): Promise<number[]> {
  const numbers: number[] = [];
  for (let offset = fromOffset; offset < endOffset;) {
    const { records, nextOffset } = await client.fetch(topic, 0, offset, { maxWaitMs: 100 });
    numbers.push(...records.map(({ value }) => Number(String(value))));
    offset = nextOffset;
  }
  return numbers;
}

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);

it('trims every replica to retention.bytes under load and across kill -9', async () => {
  const count = await produceAcrossCrash('by-size', 1);
  await eventually(async () => {
    for (const broker of cluster.brokers) {
      const sizeBytes = segmentFiles(broker, 'by-size', 0).reduce(
        (sum, file) => sum + statSync(file).size,
        0,
      );
      expect(sizeBytes).toBeLessThan(RETENTION_BYTES + SEGMENT_BYTES);
    }
    const startOffset = await startOffsetOf('by-size');
    expect((count - startOffset) * 550).toBeGreaterThan(RETENTION_BYTES);
    expect(await readNumbers('by-size', startOffset, count)).toEqual(range(startOffset, count));
  });
  await expect(client.fetch('by-size', 0, 0)).rejects.toMatchObject({ code: ErrorCode.OFFSET_OUT_OF_RANGE });
});

it('compacts every replica to the last value of each key under load and across kill -9', async () => {
  const count = await produceAcrossCrash('table', 2);
  const lastValues = range(count - KEYS, count);
  for (const broker of cluster.brokers) {
    await eventually(() => {
      const records = storedBatches(broker, 'table', 0).flatMap((batch) => readRecords(batch));
      expect(records.map(({ offset }) => offset)).toEqual(lastValues);
    });
  }
  expect(await readNumbers('table', 0, count)).toEqual(lastValues);
});

it('keeps synced records, and does not bring back expired ones, when every broker is killed', async () => {
  await client.produce('by-time', 0, range(0, 10).map(recordOf), { timestamp: Date.now() - 7_200_000 });
  for (const n of range(0, 30)) await client.produce('synced', 0, [recordOf(n)]);
  for (const broker of cluster.brokers) {
    await eventually(() => expect(segmentFiles(broker, 'by-time', 0)).toEqual([]));
  }
  await Promise.all(cluster.brokers.map((broker) => broker.kill()));
  await Promise.all(cluster.brokers.map((broker) => broker.start()));
  await cluster.waitUntilHealthy();
  expect(await readNumbers('synced', 0, 30)).toEqual(range(0, 30));
  expect(await startOffsetOf('by-time')).toBe(10);
  expect(await client.produce('by-time', 0, [recordOf(10)])).toBe(10);
});
