import type { TopicPartition } from '@odradek/metadata';
import {
  CONSUMER_PROTOCOL_TYPE,
  ErrorCode,
  KafkaError,
  type OffsetDeleteApi,
  type RequestOf,
} from '@odradek/protocol';
import type { Group } from '../group.ts';
import type { GroupRecord } from '../records.ts';
import type { Context, Outcome } from '../transition.ts';
import type { TopicResults } from './commit.ts';
import { keyOf } from './pending-offsets.ts';

export type DeleteOffsetsRequest = RequestOf<typeof OffsetDeleteApi>;

/** OffsetDelete: which offsets to delete, and why not the others. Throws what refuses the whole request. */
export function deleteOffsets(
  group: Group,
  request: DeleteOffsetsRequest,
  { image }: Context,
): Outcome<TopicResults[]> {
  const { membership, offsets } = group;
  if (group.isVacant || membership.type === 'share') throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND);
  if (
    membership.type === 'classic' &&
    membership.members.size > 0 &&
    membership.protocolType !== CONSUMER_PROTOCOL_TYPE
  ) {
    throw new KafkaError(ErrorCode.NON_EMPTY_GROUP);
  }
  const subscribed = membership.subscribedTopics();
  const accepted = new Map<string, TopicPartition>();
  const decide = (topic: string, partition: number): ErrorCode => {
    if (!image.topic(topic)?.partitions[partition]) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    if (subscribed?.has(topic) ?? true) return ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC;
    if (offsets.get(topic, partition) ?? offsets.pending.has({ topic, partition })) {
      accepted.set(keyOf({ topic, partition }), { topic, partition });
    }
    return ErrorCode.NONE;
  };
  const response = request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ partitionIndex }) => ({
      partitionIndex,
      errorCode: decide(name, partitionIndex),
    })),
  }));
  return { records: offsetTombstones([...accepted.values()]), response };
}

export function offsetTombstones(partitions: readonly TopicPartition[]): GroupRecord[] {
  return partitions.map(({ topic, partition }) => ({ kind: 'offset', topic, partition, value: null }));
}
