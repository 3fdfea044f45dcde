import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type Connection, KafkaClient } from '@odradek/client';
import type { Broker, Cluster, ClusterOptions } from '@odradek/cluster';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import {
  type BatchOptions,
  buildBatch,
  ConfigOperation,
  ConfigResourceType,
  CreateTopicsApi,
  ErrorCode,
  IncrementalAlterConfigsApi,
  InitProducerIdApi,
  ProduceApi,
} from '@odradek/protocol';
import type { ReplicationDescription } from '@odradek/replication';
import { startTestCluster } from '../../support/cluster.ts';
import { connect as connectTo } from '../../support/connect.ts';
import { eventually } from '../../support/eventually.ts';

const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };

export const batchOf = (values: string[], options: BatchOptions = {}) =>
  buildBatch(
    values.map((value) => ({ value: Buffer.from(value) })),
    { timestamp: Date.now(), ...options },
  );

export const produceRequest = (topic: string, records: Buffer | null, acks = -1, timeoutMs = 30_000) => ({
  acks,
  timeoutMs,
  topicData: [{ name: topic, partitionData: [{ index: 0, records }] }],
});

export async function produceOn(connection: Connection, ...request: Parameters<typeof produceRequest>) {
  return (await connection.send(ProduceApi, produceRequest(...request))).responses[0].partitionResponses[0];
}

export const connect = (broker: Broker) => connectTo(broker.address);

/** The sum over the series whose line starts with `name`, less its `kafka_` prefix. */
export async function metric(broker: Broker, name: string): Promise<number> {
  const text = await (await fetch(`http://${broker.httpAddress}/metrics`)).text();
  const lines = text.split('\n').filter((line) => line.startsWith(`kafka_${name}`));
  expect(lines, name).not.toEqual([]);
  return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

export async function stateOf(broker: Broker): Promise<ReplicationDescription> {
  return (await fetch(`http://${broker.httpAddress}/state`)).json();
}

export async function replicaOf(broker: Broker, topic: string, partition = 0) {
  return (await stateOf(broker)).replicas.find(
    (each) => each.topic === topic && each.partition === partition,
  );
}

/** The bytes of a replica's segment files. */
export async function segmentBytes(broker: Broker, topic: string, partition = 0): Promise<Buffer> {
  const { directory } = await replicaOf(broker, topic, partition);
  const folder = join(directory, `${topic}-${partition}`);
  const segments = readdirSync(folder).filter((name) => name.endsWith('.log'));
  return Buffer.concat(segments.sort().map((name) => readFileSync(join(folder, name))));
}

export function expectSameLogs(brokers: readonly Broker[], topic: string, partition = 0): Promise<void> {
  return eventually(async () => {
    const [first, ...others] = await Promise.all(
      brokers.map((broker) => segmentBytes(broker, topic, partition)),
    );
    expect(others.map((bytes) => bytes.equals(first))).toEqual(others.map(() => true));
  });
}

/** A cluster whose leaders stay where they are put, and a client of it. */
export class Rig {
  readonly cluster: Cluster;
  readonly client: KafkaClient;

  static async start(options: ClusterOptions = {}): Promise<Rig> {
    const overrides = { 'auto.leader.rebalance.enable': false, ...options.overrides };
    return new Rig(await startTestCluster({ ...options, overrides }));
  }

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.client = new KafkaClient(platform, { bootstrapServers: cluster.bootstrapServers });
  }

  /** `replicas` lists each partition's brokers, its leader first. */
  async createTopic(name: string, replicas: number[][], configs: Record<string, string> = {}): Promise<void> {
    const { topics } = await this.client.sendToAny(CreateTopicsApi, {
      topics: [
        {
          name,
          numPartitions: -1,
          replicationFactor: -1,
          assignments: replicas.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
          configs: Object.entries(configs).map(([key, value]) => ({ name: key, value })),
        },
      ],
    });
    expect(topics[0]).toMatchObject({ errorCode: ErrorCode.NONE });
  }

  /** A null value removes the setting. */
  async configure(broker: Broker, name: string, value: number | null): Promise<void> {
    const configOperation = value === null ? ConfigOperation.DELETE : ConfigOperation.SET;
    const configs = [{ name, configOperation, value: value === null ? null : String(value) }];
    const { responses } = await this.client.send(broker.id, IncrementalAlterConfigsApi, {
      resources: [{ resourceType: ConfigResourceType.BROKER, resourceName: String(broker.id), configs }],
    });
    expect(responses[0]).toMatchObject({ errorCode: ErrorCode.NONE });
  }

  async newProducer() {
    const { errorCode, producerId, producerEpoch } = await this.client.sendToAny(InitProducerIdApi, {
      transactionalId: null,
    });
    expect(errorCode).toBe(ErrorCode.NONE);
    return { producerId, producerEpoch };
  }

  /** Writes one batch for each value. */
  async write(topic: string, values: string[], partition = 0): Promise<void> {
    for (const value of values) await this.client.produce(topic, partition, [{ value: Buffer.from(value) }]);
  }

  async readAll(topic: string, partition = 0): Promise<string[]> {
    const values = [];
    const endOffset = await this.client.listOffsets(topic, partition, -1);
    while (values.length < endOffset) {
      const { records } = await this.client.fetch(topic, partition, values.length);
      for (const { value } of records) values.push(String(value));
    }
    return values;
  }

  /** Writes numbered records without pause, idempotently. `finish` checks that each is there once, in order. */
  async startLoad(topic: string, partitionCount: number) {
    const producer = await this.newProducer();
    const counts = Array<number>(partitionCount).fill(0);
    let isRunning = true;
    const writers = Promise.all(
      counts.map(async (_count, partition) => {
        for (; isRunning; counts[partition]++) {
          const records = [{ value: Buffer.from(String(counts[partition])) }];
          await this.client.produce(topic, partition, records, {
            ...producer,
            baseSequence: counts[partition],
          });
        }
      }),
    );
    onTestFinished(async () => {
      isRunning = false;
      await writers;
    });
    return {
      /** Resolves once every partition has taken more records. */
      progress: () => {
        const before = [...counts];
        const advanced = eventually(() =>
          expect(counts.filter((count, index) => count < before[index] + 5)).toEqual([]),
        );
        return Promise.race([advanced, writers]);
      },
      finish: async () => {
        isRunning = false;
        await writers;
        for (const [partition, length] of counts.entries()) {
          const numbers = Array.from({ length }, (_, index) => String(index));
          expect((await this.readAll(topic, partition)).slice(-length)).toEqual(numbers);
          expect(await this.client.listOffsets(topic, partition, -1)).toBe(length);
        }
      },
    };
  }

  close(): Promise<void> {
    this.client.close();
    return this.cluster.close();
  }
}
