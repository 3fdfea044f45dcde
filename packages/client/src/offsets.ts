import { FetchApi, ListOffsetsApi } from '@odradek/protocol';
import { throwIfError } from './errors.ts';
import { decodeFetched, type FetchedRecords } from './fetched-records.ts';
import { type KafkaClient, PARTITION_FETCH_BYTES } from './kafka-client.ts';
import { byTopic, partitionName, type PartitionOffset, type TopicPartition } from './partitions.ts';

const MAX_FETCH_BYTES = 8 * 1024 * 1024;

/** The offset of each partition at `timestamp`, which may be a ListOffsetsTimestamp. */
export function offsetsAt(
  client: KafkaClient,
  partitions: readonly TopicPartition[],
  timestamp: number,
): Promise<PartitionOffset[]> {
  return client.atLeaders(partitions, async (leaderId, share) => {
    const { topics } = await client.send(leaderId, ListOffsetsApi, {
      replicaId: -1,
      isolationLevel: client.isolationLevel,
      topics: byTopic(share, ({ partition }) => ({ partitionIndex: partition, timestamp })),
    });
    const results = byName(topics);
    return share.map(({ topic, partition }) => {
      const result = results.get(partitionName({ topic, partition }));
      throwIfError(result, partitionName({ topic, partition }));
      return { topic, partition, offset: result.offset };
    });
  });
}

/** One fetch at each leader, with no wait. Of a leader's partitions that have records, the first gets some. */
export function fetchFrom(
  client: KafkaClient,
  positions: readonly PartitionOffset[],
  partitionMaxBytes = PARTITION_FETCH_BYTES,
): Promise<(PartitionOffset & FetchedRecords)[]> {
  return client.atLeaders(positions, async (leaderId, share) => {
    const response = await client.send(leaderId, FetchApi, {
      maxWaitMs: 0,
      minBytes: 1,
      maxBytes: MAX_FETCH_BYTES,
      isolationLevel: client.isolationLevel,
      topics: byTopic(share, ({ partition, offset }) => ({
        partition,
        fetchOffset: offset,
        partitionMaxBytes,
      })),
    });
    throwIfError(response, `Broker ${leaderId}`);
    const results = byName(response.responses.map(({ topic, partitions }) => ({ name: topic, partitions })));
    return share.map((position) => {
      const result = results.get(partitionName(position));
      throwIfError(result, partitionName(position));
      return { ...position, ...decodeFetched(result, position.offset) };
    });
  });
}

function byName<Result extends { readonly partitionIndex: number }>(
  topics: readonly { readonly name: string; readonly partitions: readonly Result[] }[],
): Map<string, Result> {
  return new Map(
    topics.flatMap(({ name: topic, partitions }) =>
      partitions.map((result) => [partitionName({ topic, partition: result.partitionIndex }), result]),
    ),
  );
}

export function offsetsByName(offsets: readonly PartitionOffset[]): Map<string, number> {
  return new Map(offsets.map((position) => [partitionName(position), position.offset]));
}
