import { readFileSync } from 'node:fs';
import { KafkaClient } from '@odradek/client';
import type { Broker, Cluster } from '@odradek/cluster';
import { nodeClock, nodeNetwork, nodeRandom, silentLogger } from '@odradek/platform';
import { CreateTopicsApi, ListOffsetsTimestamp } from '@odradek/protocol';
import { createNodeZooKeeperConnector, ZooKeeperClient } from '@odradek/zookeeper';
import { expect } from 'vitest';
import { eventually } from '../../support/eventually.ts';

const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom, logger: silentLogger };

/** Each use has a client of its own, so that none waits on a connection to a broker that has since been paused. */
export async function withClient<T>(via: Broker, use: (client: KafkaClient) => Promise<T>): Promise<T> {
  const client = new KafkaClient(platform, { bootstrapServers: [via.address] });
  try {
    return await use(client);
  } finally {
    client.close();
  }
}

export async function withZooKeeper<T>(
  cluster: Cluster,
  use: (client: ZooKeeperClient) => Promise<T>,
): Promise<T> {
  const { connectString } = cluster.zookeeper;
  const settings = { connectString, sessionTimeoutMs: 30_000, connectionTimeoutMs: 30_000 };
  const client = await ZooKeeperClient.connect(platform, createNodeZooKeeperConnector(), settings);
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}

export const askVia = (via: Broker, api, body) => withClient(via, (client) => client.sendToAny(api, body));

export const metadataOf = (via: Broker, topics?: string[]) =>
  withClient(via, (client) => client.metadata(topics));

export const liveIds = async (via: Broker) =>
  (await metadataOf(via, [])).brokers.map(({ nodeId }) => nodeId).sort();

export const partitionOf = async (via: Broker, topic: string) =>
  (await metadataOf(via, [topic])).topics[0].partitions[0];

export const untilPartition = (via: Broker, topic: string, expected: object) =>
  eventually(async () => expect(await partitionOf(via, topic)).toMatchObject(expected));

/** One partition on these brokers, the first of which leads. */
export async function createOn(replicas: Broker[], name: string): Promise<void> {
  const assignments = [{ partitionIndex: 0, brokerIds: replicas.map(({ id }) => id) }];
  const topics = [{ name, numPartitions: -1, replicationFactor: -1, assignments }];
  expect((await askVia(replicas[0], CreateTopicsApi, { topics })).topics).toMatchObject([{ errorCode: 0 }]);
}

/** A batch each, with acks=all. */
export function write(via: Broker, topic: string, values: string[]): Promise<void> {
  return withClient(via, async (client) => {
    for (const value of values) await client.produce(topic, 0, [{ value: Buffer.from(value) }]);
  });
}

/** The distinct values, in order: `write` may repeat one when it retries. */
export function read(via: Broker, topic: string, partition = 0): Promise<string[]> {
  return withClient(via, async (client) => {
    const endOffset = await client.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST);
    const records = [];
    while (records.length < endOffset)
      records.push(...(await client.fetch(topic, partition, records.length)).records);
    return [...new Set(records.map(({ value }) => value.toString()))];
  });
}

export async function stateOf({ httpAddress }: Broker) {
  return (await fetch(`http://${httpAddress}/state`)).json();
}

export async function metricOf({ httpAddress }: Broker, name: string): Promise<number> {
  const lines = (await (await fetch(`http://${httpAddress}/metrics`)).text()).split('\n');
  return Number(lines.find((line) => line.startsWith(`${name} `))?.slice(name.length));
}

export const logOf = ({ logFile }: Broker) => readFileSync(logFile, 'utf8');

/** The controller, then the other running brokers, once all is well. */
export async function controllerFirst(cluster: Cluster): Promise<Broker[]> {
  await cluster.waitUntilHealthy();
  const { id } = await cluster.controller();
  const others = cluster.brokers.filter((broker) => broker.id !== id && broker.state === 'running');
  return [cluster.broker(id), ...others];
}
