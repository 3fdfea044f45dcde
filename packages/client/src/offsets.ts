import type { KafkaClient } from './kafka-client.ts';
import { partitionName, type PartitionOffset, type TopicPartition } from './partitions.ts';

const MAX_CONCURRENT_LOOKUPS = 500;

/** The offset of each partition at `timestamp`, which may be a ListOffsetsTimestamp. */
export async function offsetsAt(
  client: KafkaClient,
  partitions: readonly TopicPartition[],
  timestamp: number,
): Promise<PartitionOffset[]> {
  const offsets: PartitionOffset[] = [];
  for (let start = 0; start < partitions.length; start += MAX_CONCURRENT_LOOKUPS) {
    const lookups = partitions
      .slice(start, start + MAX_CONCURRENT_LOOKUPS)
      .map(async ({ topic, partition }) => ({
        topic,
        partition,
        offset: await client.listOffsets(topic, partition, timestamp),
      }));
    offsets.push(...(await Promise.all(lookups)));
  }
  return offsets;
}

export function offsetsByName(offsets: readonly PartitionOffset[]): Map<string, number> {
  return new Map(offsets.map((position) => [partitionName(position), position.offset]));
}
