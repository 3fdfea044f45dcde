import { type KafkaClient, throwIfError } from '@odradek/client';
import { CreateTopicsApi, ErrorCode, type KafkaRecord, ListOffsetsTimestamp } from '@odradek/protocol';
import { REQUEST_TIMEOUT_MS } from '../clients.ts';
import type { LoadCounts } from './figures.ts';

/** So that a load that is left running does not fill the disk. */
const CONFIGS = { 'retention.bytes': 64 * 1024 * 1024, 'segment.bytes': 16 * 1024 * 1024 };

/** Creates the topic unless it exists, and returns how many partitions it has. */
export function ensureTopic(client: KafkaClient, name: string, partitions?: number): Promise<number> {
  return client.retry(async () => {
    const { brokers, topics } = await client.metadata([name]);
    if (topics[0]?.partitions.length) return topics[0].partitions.length;
    const topic = {
      name,
      numPartitions: partitions ?? Math.max(6, brokers.length),
      replicationFactor: Math.min(3, brokers.length),
      configs: Object.entries(CONFIGS).map(([key, value]) => ({ name: key, value: String(value) })),
    };
    const response = await client.sendToAny(CreateTopicsApi, {
      topics: [topic],
      timeoutMs: REQUEST_TIMEOUT_MS,
    });
    const [result] = response.topics;
    // Either way, the next attempt finds it.
    const exists = result?.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS;
    throwIfError(exists ? { errorCode: ErrorCode.LEADER_NOT_AVAILABLE } : result, `Creating ${name}`);
    return topic.numPartitions;
  });
}

/** A value names its run, so that records from earlier runs are passed over. */
export function encodeValue(runId: string, number: number): Buffer {
  return Buffer.from(`${runId} record ${number}`);
}

export function decodeNumber(runId: string, { value }: KafkaRecord): number | undefined {
  const [run, , number] = value?.toString().split(' ') ?? [];
  return run === runId && number ? Number(number) : undefined;
}

/** Reads a partition from its start, and looks for each of the first `acknowledged` records of the run. */
export async function recount(
  client: KafkaClient,
  { topic, partition, runId }: { topic: string; partition: number; runId: string },
  acknowledged: number,
): Promise<LoadCounts> {
  const isSeen = new Uint8Array(acknowledged);
  const counts = { acknowledged, read: 0, duplicated: 0 };
  // A new leader refuses this until its high watermark covers all that its predecessor acknowledged.
  const end = await client.listOffsets(topic, partition, ListOffsetsTimestamp.LATEST);
  let offset = await client.listOffsets(topic, partition, ListOffsetsTimestamp.EARLIEST);
  while (offset < end) {
    const { records, nextOffset } = await client.fetch(topic, partition, offset, { maxWaitMs: 100 });
    for (const record of records) {
      const number = decodeNumber(runId, record) ?? acknowledged;
      if (number >= acknowledged) continue;
      counts[isSeen[number] ? 'duplicated' : 'read']++;
      isSeen[number] = 1;
    }
    offset = nextOffset;
  }
  return { ...counts, lost: acknowledged - counts.read };
}
