import {
  byTopic,
  groupBy,
  type KafkaClient,
  partitionName,
  throwIfError,
  type TopicPartition,
} from '@odradek/client';
import { DescribeProducersApi, ErrorCode, KafkaError } from '@odradek/protocol';
import { comparePartitions, findPartitions } from '../common/cluster.ts';

export interface PartitionProducer extends TopicPartition {
  readonly leader: number;
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly coordinatorEpoch: number;
  readonly lastSequence: number;
  readonly lastTimestampMs: number | null;
  /** Null unless it has a transaction open here. */
  readonly transactionStartOffset: number | null;
}

/** Asks each partition's leader. */
export function describeProducers(
  client: KafkaClient,
  partitions: readonly TopicPartition[],
): Promise<PartitionProducer[]> {
  return client.retry(async () => {
    const states = (await findPartitions(client, partitions)).map(({ state }) => state);
    const byLeader = groupBy(states, (state) => {
      if (state.leader !== null) return state.leader;
      throw new KafkaError(ErrorCode.LEADER_NOT_AVAILABLE, `${partitionName(state)} has no leader`);
    });
    const lists = await Promise.all(Array.from(byLeader, ([leader, led]) => askLeader(client, leader, led)));
    return lists.flat().sort((a, b) => comparePartitions(a, b) || a.producerId - b.producerId);
  });
}

async function askLeader(
  client: KafkaClient,
  leader: number,
  led: readonly TopicPartition[],
): Promise<PartitionProducer[]> {
  const topics = byTopic(led, ({ partition }) => partition).map(({ name, partitions }) => ({
    name,
    partitionIndexes: partitions,
  }));
  const response = await client.send(leader, DescribeProducersApi, { topics });
  return response.topics.flatMap(({ name: topic, partitions }) =>
    partitions.flatMap((result) => {
      const partition = result.partitionIndex;
      throwIfError(result, partitionName({ topic, partition }));
      return result.activeProducers.map(({ lastTimestamp, currentTxnStartOffset, ...producer }) => ({
        topic,
        partition,
        leader,
        ...producer,
        lastTimestampMs: lastTimestamp < 0 ? null : lastTimestamp,
        transactionStartOffset: currentTxnStartOffset < 0 ? null : currentTxnStartOffset,
      }));
    }),
  );
}
