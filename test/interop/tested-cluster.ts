import type { KafkaClient } from '@odradek/client';
import { CreateTopicsApi, ErrorCode } from '@odradek/protocol';
import { expect } from 'vitest';
import { localDefaults } from '../../packages/cluster/src/brokers/broker-plan.ts';
import { type KafkaBroker, startKafkaCluster } from '../../scripts/kafka/cluster.ts';
import { startClusterAtDefaults } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { connectClient } from '../support/groups.ts';

const BROKER_COUNT = 3;
const ZOOKEEPER_LATENCY_MS = 400;
const KAFKA_HEALTH_TIMEOUT_MS = 120_000;

/** Three brokers, as far as the tests of clients can use both Odradek's and Apache Kafka's. */
export interface TestedCluster {
  readonly bootstrapServers: string[];
  readonly admin: KafkaClient;
  broker(id: number): Pick<KafkaBroker, 'kill' | 'stop' | 'start'>;
  controllerId(): Promise<number>;
  /** Makes a failover last long enough for each client to meet it, and not only on a busy machine. */
  slowFailovers(): Promise<void>;
  waitUntilHealthy(): Promise<void>;
  close(): Promise<void>;
}

interface Layout {
  readonly topics: { name: string; partitions: number }[];
  readonly overrides?: Record<string, number>;
}

async function startOdradek(layout: Layout): Promise<TestedCluster> {
  const cluster = await startClusterAtDefaults({ brokers: BROKER_COUNT, ...layout });
  const admin = connectClient(cluster);
  return {
    bootstrapServers: cluster.bootstrapServers,
    admin,
    broker: (id) => cluster.broker(id),
    controllerId: async () => (await cluster.controller()).id,
    slowFailovers: () => cluster.addLatency('brokers', 'zookeeper', ZOOKEEPER_LATENCY_MS),
    waitUntilHealthy: () => cluster.waitUntilHealthy(),
    close: () => (admin.close(), cluster.close()),
  };
}

async function startKafka({ topics, overrides }: Layout): Promise<TestedCluster> {
  const properties = { ...localDefaults(BROKER_COUNT), ...overrides } as Record<string, number>;
  const cluster = await startKafkaCluster({ brokers: BROKER_COUNT, properties });
  const admin = connectClient(cluster);
  const close = () => (admin.close(), cluster.close());
  const waitUntilHealthy = () =>
    eventually(async () => {
      const metadata = await admin.metadata();
      expect(metadata.brokers).toHaveLength(BROKER_COUNT);
      for (const { isrNodes } of metadata.topics.flatMap(({ partitions }) => partitions))
        expect(isrNodes).toHaveLength(BROKER_COUNT);
    }, KAFKA_HEALTH_TIMEOUT_MS);

  try {
    await waitUntilHealthy();
    const creation = await admin.sendToAny(CreateTopicsApi, {
      topics: topics.map(({ name, partitions }) => ({
        name,
        numPartitions: partitions,
        replicationFactor: -1,
      })),
      timeoutMs: 30_000,
    });
    expect(creation.topics).toMatchObject(topics.map(() => ({ errorCode: ErrorCode.NONE })));
    await eventually(async () => expect((await admin.metadata()).topics).toHaveLength(topics.length));
  } catch (error) {
    await close();
    throw error;
  }
  return {
    bootstrapServers: cluster.bootstrapServers,
    admin,
    broker: (id) => cluster.brokers[id - 1],
    controllerId: () => cluster.quorumLeaderId(),
    // Each of Kafka's takes 9 s as it is.
    slowFailovers: async () => undefined,
    waitUntilHealthy,
    close,
  };
}

/** Odradek, unless ODRADEK_TEST_AGAINST is `kafka`. */
export function startTestedCluster(layout: Layout): Promise<TestedCluster> {
  const system = process.env.ODRADEK_TEST_AGAINST ?? 'odradek';
  if (system === 'odradek') return startOdradek(layout);
  if (system === 'kafka') return startKafka(layout);
  throw new Error(`ODRADEK_TEST_AGAINST must be odradek or kafka, not ${system}`);
}
