import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { onTestFinished } from 'vitest';
import { Connection, KafkaClient } from '@odradek/client';
import type { Broker, Cluster } from '@odradek/cluster';
import { nodeClock, nodeNetwork, nodeRandom, parseAddress } from '@odradek/platform';
import { ListOffsetsTimestamp, MetadataApi } from '@odradek/protocol';

const platform = { clock: nodeClock, network: nodeNetwork, random: nodeRandom };

export const kafkaJs = (cluster: Cluster) =>
  new Kafka({
    brokers: cluster.bootstrapServers,
    logLevel: logLevel.NOTHING,
    retry: { initialRetryTime: 50, retries: 12 },
  });

export async function produce(cluster: Cluster, topic: string, values: string[]): Promise<void> {
  const producer = kafkaJs(cluster).producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  try {
    await producer.send({ topic, messages: values.map((value) => ({ value, partition: 0 })) });
  } finally {
    await producer.disconnect();
  }
}

export async function endOffset(
  { bootstrapServers }: Pick<Cluster, 'bootstrapServers'>,
  topic: string,
): Promise<number> {
  const client = new KafkaClient(platform, { bootstrapServers });
  try {
    return await client.listOffsets(topic, 0, ListOffsetsTimestamp.LATEST);
  } finally {
    client.close();
  }
}

/** Closed when the test ends. */
export async function connectTo(address: string, connectTimeoutMs = 30_000): Promise<Connection> {
  const connection = await Connection.open(platform, parseAddress(address), { connectTimeoutMs });
  onTestFinished(() => connection.close());
  return connection;
}

/** What one broker tells our own client. */
export async function metadataOf({ address }: Pick<Broker, 'address'>) {
  const connection = await connectTo(address);
  const metadata = await connection.send(MetadataApi, { topics: null, liveBrokersOnly: true });
  connection.close();
  return {
    ...metadata,
    brokerIds: metadata.brokers.map(({ nodeId }) => nodeId).sort(),
    topicNames: metadata.topics.map(({ name }) => name).sort(),
    partitionsOf: (topic: string) => metadata.topics.find(({ name }) => name === topic)?.partitions ?? [],
  };
}
