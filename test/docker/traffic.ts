import { expect, onTestFinished } from 'vitest';
import { KafkaClient } from '@odradek/client';
import { nodeClock, nodeNetwork, nodeRandom } from '@odradek/platform';
import { CreateTopicsApi } from '@odradek/protocol';
import { eventually } from '../support/eventually.ts';

const PARTITIONS = [0, 1, 2];

/** Connects through the ports that the compose files publish. */
export function hostClient(ports = [9092, 9093, 9094]): KafkaClient {
  const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };
  const client = new KafkaClient(platform, { bootstrapServers: ports.map((port) => `localhost:${port}`) });
  onTestFinished(() => client.close());
  return client;
}

/** With the brokers' default replication factor. */
export async function createTopic(client: KafkaClient, name: string): Promise<void> {
  const { topics } = await client.sendToAny(CreateTopicsApi, {
    topics: [{ name, numPartitions: PARTITIONS.length, replicationFactor: -1 }],
    timeoutMs: 30_000,
  });
  expect(topics).toMatchObject([{ name, errorCode: 0 }]);
}

export function waitForInSyncReplicas(client: KafkaClient, topic: string, count: number): Promise<void> {
  return eventually(async () => {
    const { partitions } = (await client.metadata([topic])).topics[0];
    expect(partitions.map(({ isrNodes }) => isrNodes.length)).toEqual(PARTITIONS.map(() => count));
  });
}

/** Writes to every partition with acks=all, until `stop`. */
export function startLoad(client: KafkaClient, topic: string) {
  const acknowledged: Map<number, string>[] = PARTITIONS.map(() => new Map());
  let isRunning = true;
  const writers = Promise.allSettled(
    PARTITIONS.map(async (partition) => {
      for (let count = 0; isRunning; count++) {
        const value = `${partition}-${count}`;
        const offset = await client.produce(topic, partition, [{ value: Buffer.from(value) }]);
        expect(acknowledged[partition].has(offset), `offset ${offset} was given twice`).toBe(false);
        acknowledged[partition].set(offset, value);
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
    }),
  );
  onTestFinished(() => void (isRunning = false));

  return {
    /** Resolves once each partition has taken more writes. */
    async progress(): Promise<void> {
      const before = acknowledged.map(({ size }) => size);
      await eventually(() =>
        acknowledged.forEach(({ size }, index) => expect(size).toBeGreaterThan(before[index] + 10)),
      );
    },
    async stop(): Promise<void> {
      isRunning = false;
      expect((await writers).filter(({ status }) => status === 'rejected')).toEqual([]);
    },
    /** Every acknowledged record is at the offset that it was given. */
    async verify(reader = client): Promise<void> {
      for (const partition of PARTITIONS) {
        const missing = new Map(acknowledged[partition]);
        let next = 0;
        await eventually(async () => {
          for (const { offset, value } of (await reader.fetch(topic, partition, next)).records) {
            if (missing.get(offset) === value?.toString()) missing.delete(offset);
            next = offset + 1;
          }
          expect([...missing]).toEqual([]);
        });
      }
    },
  };
}
