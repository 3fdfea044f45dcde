import { Connection } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom, parseAddress } from '@odradek/platform';
import { buildBatch, ProduceApi } from '@odradek/protocol';
import assert from 'node:assert/strict';
import { javaProducer } from '../clients/kafka-tools.ts';
import { type Client, megabytes } from '../clients/load.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { elapsedMs } from '../statistics.ts';
import { onNewTopic } from '../traffic.ts';
import { clientRun, warm } from '../workload.ts';

const PRODUCERS = 100;
/** Fixed, since with fewer a run would mostly time the producers' start. */
const RECORDS_PER_PRODUCER = 4000;
const RECORD_BYTES = 100;
const SMALL_BATCHES = { 'batch.size': 1024, 'linger.ms': 0 };
const BARE_REQUESTS = 40_000;

/** A thousand Java producers would measure the JVM, so these are bare connections with one request in flight. */
function requestsPerSecond(stage: Stage, connectionCount: number): Promise<number> {
  const requestsEach = stage.scaled(BARE_REQUESTS / connectionCount);
  const shape = { count: requestsEach * connectionCount, recordBytes: RECORD_BYTES, partitions: 1 };
  return onNewTopic(stage, shape, async ({ topic, count }) => {
    const address = parseAddress(stage.brokers[0]?.address ?? '');
    assert(address);
    const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
    const connections = await Promise.all(
      Array.from({ length: connectionCount }, () => Connection.open(platform, address)),
    );
    const batch = buildBatch([{ value: Buffer.alloc(RECORD_BYTES) }], { timestamp: Date.now() });
    const topicData = [{ name: topic, partitionData: [{ index: 0, records: batch }] }];
    const write = async (connection: Connection) => {
      for (let sent = 0; sent < requestsEach; sent++) {
        await connection.send(ProduceApi, { acks: -1, timeoutMs: 30_000, topicData });
      }
    };
    const ms = await elapsedMs(() => Promise.all(connections.map(write)));
    for (const connection of connections) connection.close();
    return (count / ms) * 1000;
  });
}

const manyProducers: Client = async (stage, load) => {
  const produce = () => javaProducer(stage, { ...load, count: load.count / PRODUCERS }, SMALL_BATCHES);
  return (await elapsedMs(() => Promise.all(Array.from({ length: PRODUCERS }, produce)))) / 1000;
};

export const connections = warm({
  name: 'connections',
  title: 'Produce, 100 connections of small batches',
  atLeast: 1,
  recordBytes: RECORD_BYTES,
  measure: (stage) =>
    clientRun(manyProducers, { recordBytes: RECORD_BYTES, partitions: 1 })(
      stage,
      PRODUCERS * stage.scaled(RECORDS_PER_PRODUCER),
    ),
  extras: [
    {
      title: 'Broker CPU per GB, 100 connections of small batches',
      unit: 's',
      ratio: { atMost: 1 },
      of: ({ brokerCpuSeconds, count }) =>
        (1000 * brokerCpuSeconds) / megabytes({ count, recordBytes: RECORD_BYTES }),
    },
  ],
});

export const connectionGrowth = defineScenario({
  name: 'connection-growth',
  phase: 'steady',
  systems: ['odradek'],
  figures: {
    growth: {
      title: 'Change in requests a second, from 100 connections to 1,000',
      unit: '×',
      value: { atLeast: 0.8 },
    },
  },
  async run(stage, report) {
    const few = await requestsPerSecond(stage, 100);
    report('growth', (await requestsPerSecond(stage, 1000)) / few);
  },
});
