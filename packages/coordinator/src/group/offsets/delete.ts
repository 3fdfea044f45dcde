import type { ClusterImage, TopicPartition } from '@odradek/metadata';
import {
  CONSUMER_PROTOCOL_TYPE,
  ErrorCode,
  KafkaError,
  type OffsetDeleteApi,
  type RequestOf,
} from '@odradek/protocol';
import type { Group } from '../group.ts';
import type { OffsetChange } from './results.ts';
import { subscribedTopics } from './subscriptions.ts';

export type DeleteOffsetsRequest = RequestOf<typeof OffsetDeleteApi>;

/** OffsetDelete: which offsets to delete, and why not the others. Throws what refuses the whole request. */
export function planOffsetDeletion(
  group: Group,
  request: DeleteOffsetsRequest,
  image: ClusterImage,
): OffsetChange<TopicPartition> {
  if (group.isVacant) throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND);
  if (group.state !== 'Empty' && group.protocolType !== CONSUMER_PROTOCOL_TYPE) {
    throw new KafkaError(ErrorCode.NON_EMPTY_GROUP);
  }
  const subscribed = subscribedTopics(group);
  const accepted = new Map<string, TopicPartition>();
  const decide = (topic: string, partition: number): ErrorCode => {
    if (!image.topic(topic)?.partitions[partition]) return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    if (subscribed?.has(topic) ?? true) return ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC;
    if (group.offsets.get(topic, partition) ?? group.pendingOffsets.has({ topic, partition })) {
      accepted.set(`${topic}:${partition}`, { topic, partition });
    }
    return ErrorCode.NONE;
  };
  const results = request.topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ partitionIndex }) => ({
      partitionIndex,
      errorCode: decide(name, partitionIndex),
    })),
  }));
  return { accepted: [...accepted.values()], results };
}
