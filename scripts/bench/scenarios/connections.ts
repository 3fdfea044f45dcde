import { Connection } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom, parseAddress } from '@odradek/platform';
import { buildBatch, ProduceApi } from '@odradek/protocol';
import assert from 'node:assert/strict';
import { kafkaTools } from '../clients/kafka-tools.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { elapsedMs } from '../statistics.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';
import { costOf, onNewTopic, warmUp } from '../traffic.ts';

const PRODUCERS = 100;
const RECORDS_PER_PRODUCER = 4000;
const RECORD_BYTES = 100;
const SMALL_BATCHES = { 'batch.size': 1024, 'linger.ms': 0 };
const BARE_REQUESTS = 40_000;

/** A thousand Java producers would measure the JVM, so these are bare connections with one request in flight. */
function requestsPerSecond(stage: Stage, connectionCount: number): Promise<number> {
  const requestsEach = stage.scaled(BARE_REQUESTS / connectionCount);
  const shape = { records: requestsEach * connectionCount, recordBytes: RECORD_BYTES };
  return onNewTopic(stage, 1, shape, async ({ topic, records }) => {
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
    return (records / ms) * 1000;
  });
}

export const connections = defineScenario({
  name: 'connections',
  phase: 'steady',
  systems: AT_DEFAULTS,
  optionalSystems: OLDER_KAFKA,
  figures: {
    rate: { title: 'Produce, 100 connections of small batches', unit: 'MB/s', ratio: { atLeast: 1 } },
    cpu: { title: 'Broker CPU per GB, 100 connections of small batches', unit: 's', ratio: { atMost: 1 } },
    growth: {
      title: 'Change in requests a second, from 100 connections to 1,000',
      unit: '×',
      value: { atLeast: 0.8 },
    },
  },
  async run(stage, report) {
    await warmUp(stage);
    const records = stage.scaled(RECORDS_PER_PRODUCER);
    const shape = { records: records * PRODUCERS, recordBytes: RECORD_BYTES, properties: SMALL_BATCHES };
    const cost = await onNewTopic(stage, 1, shape, (load) => {
      const produce = () => kafkaTools.produce(stage, { ...load, records });
      const produceAll = () => Promise.all(Array.from({ length: PRODUCERS }, produce));
      return costOf(stage, load, async () => (await elapsedMs(produceAll)) / 1000);
    });
    report('rate', cost.megabytesPerSecond);
    report('cpu', cost.cpuSecondsPerGigabyte);
    if (stage.system !== 'odradek') return;
    const few = await requestsPerSecond(stage, 100);
    report('growth', (await requestsPerSecond(stage, 1000)) / few);
  },
});
