import { type KafkaClient, throwIfError } from '@odradek/client';
import { UserError } from '@odradek/platform';
import { CreateTopicsApi, ErrorCode, type KafkaRecord, ListOffsetsTimestamp } from '@odradek/protocol';
import { REQUEST_TIMEOUT_MS } from '../clients.ts';
import type { LoadCounts } from './figures.ts';

/** So that a load that is left running does not fill the disk. */
const CONFIGS = { 'retention.bytes': 64 * 1024 * 1024, 'segment.bytes': 16 * 1024 * 1024 };

const MIN_PARTITIONS = 6;
const WANTED_REPLICAS = 3;
const BROKERS_DEFAULT = -1;

export interface TopicPlan {
  /** Of the topic, if it has to be created. */
  readonly partitions?: number;
  /** How many brokers the cluster has, running or not. Default: those that run. */
  readonly brokerCount?: number;
}

/** Creates the topic unless it exists, and returns how many partitions it has. */
export function ensureTopic(client: KafkaClient, name: string, plan: TopicPlan): Promise<number> {
  return client.retry(async () => {
    const { brokers, topics } = await client.metadata([name]);
    if (topics[0]?.partitions.length) return topics[0].partitions.length;
    const { brokerCount = brokers.length, partitions = Math.max(MIN_PARTITIONS, brokerCount) } = plan;
    const configs = Object.entries(CONFIGS).map(([key, value]) => ({ name: key, value: String(value) }));

    async function create(replicationFactor: number, validateOnly: boolean): Promise<number> {
      const response = await client.sendToAny(CreateTopicsApi, {
        topics: [{ name, numPartitions: partitions, replicationFactor, configs }],
        timeoutMs: REQUEST_TIMEOUT_MS,
        validateOnly,
      });
      const [result] = response.topics;
      // With fewer replicas, the next failure would stop every write, and the cluster would seem to blame.
      if (result?.errorCode === ErrorCode.INVALID_REPLICATION_FACTOR) {
        throw new UserError(
          `${name} cannot be created with all its replicas. Start the brokers that are down. (${result.errorMessage ?? ''})`,
        );
      }
      // Either way, the next attempt finds it.
      const exists = result?.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS;
      throwIfError(exists ? { errorCode: ErrorCode.LEADER_NOT_AVAILABLE } : result, `Creating ${name}`);
      return result?.replicationFactor ?? replicationFactor;
    }

    // The default may tell of brokers that have been down for as long as anyone here has looked.
    const defaultFactor = await create(BROKERS_DEFAULT, true);
    await create(Math.max(defaultFactor, Math.min(WANTED_REPLICAS, brokerCount)), false);
    return partitions;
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
