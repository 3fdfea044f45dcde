import { isInternalTopic, NO_LEADER, type PartitionState } from '@odradek/metadata';
import {
  DescribeTopicPartitionsApi,
  ErrorCode,
  KafkaError,
  type RequestOf,
  type ResponseInput,
} from '@odradek/protocol';
import { CLOSE_CONNECTION, defineHandler, type RequestContext } from '../handler.ts';
import { missingTopicError } from './metadata.ts';

type Request = RequestOf<typeof DescribeTopicPartitionsApi>;
type Response = ResponseInput<typeof DescribeTopicPartitionsApi>;
type TopicResponse = NonNullable<Response['topics']>[number];
type PartitionResponse = NonNullable<TopicResponse['partitions']>[number];

/** Unlike Metadata it never creates a topic, bounds its answer, and tells who else could lead. */
export const describeTopicPartitions = defineHandler({
  api: DescribeTopicPartitionsApi,
  authorization: [{ needs: 'Describe', on: 'Topic', askedByHandler: 'each that is named or listed' }],
  handle(request, context) {
    const { broker, access } = context;
    if (!broker.hasCurrentMetadata) return CLOSE_CONNECTION;
    const { topics, cursor } = request;
    const isListing = topics.length === 0;
    const names = new Set(Array.from(isListing ? broker.metadataCache.topics() : topics, ({ name }) => name));
    if (cursor && (cursor.partitionIndex < 0 || !(isListing || names.has(cursor.topicName))))
      throw new KafkaError(ErrorCode.INVALID_REQUEST);

    const allowed: string[] = [];
    const denied: TopicResponse[] = [];
    for (const name of names) {
      if (cursor && name < cursor.topicName) continue;
      if (access[isListing ? 'has' : 'check']('Describe', 'Topic', name)) allowed.push(name);
      else if (!isListing) denied.push({ name, errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED });
    }
    const page = describePage(allowed.sort(), request, context);
    return { ...page, topics: [...page.topics, ...denied] };
  },
  errorResponse: ({ topics }, errorCode) => ({ topics: topics.map(({ name }) => ({ name, errorCode })) }),
});

function describePage(
  names: readonly string[],
  { cursor, responsePartitionLimit }: Request,
  context: RequestContext,
): Response & { topics: TopicResponse[] } {
  const { broker, access } = context;
  const topics: TopicResponse[] = [];
  let room = Math.max(
    1,
    Math.min(responsePartitionLimit, broker.config.get('max.request.partition.size.limit')),
  );
  for (const name of names) {
    if (room === 0) return { topics, nextCursor: { topicName: name, partitionIndex: 0 } };
    const topic = broker.metadataCache.topic(name);
    const start = name === cursor?.topicName ? cursor.partitionIndex : 0;
    const states = topic?.partitions.slice(start, start + room) ?? [];
    topics.push({
      name,
      ...(topic ? { topicId: topic.id } : { errorCode: missingTopicError(name) }),
      isInternal: isInternalTopic(name),
      partitions: states.map((state) => describePartition(state, context)),
      topicAuthorizedOperations: access.authorizedOperations('Topic', name),
    });
    if (topic && start + room < topic.partitions.length)
      return { topics, nextCursor: { topicName: name, partitionIndex: start + room } };
    room -= states.length;
  }
  return { topics };
}

function describePartition(state: PartitionState, { broker, connection }: RequestContext): PartitionResponse {
  const cache = broker.metadataCache;
  return {
    partitionIndex: state.partition,
    leaderId: cache.nodes(connection.listenerName).has(state.leader) ? state.leader : NO_LEADER,
    leaderEpoch: state.leaderEpoch,
    replicaNodes: state.replicas,
    isrNodes: state.isr,
    eligibleLeaderReplicas: state.eligibleLeaders,
    lastKnownElr: state.lastKnownMembers,
    offlineReplicas: cache.offlineReplicas(state),
  };
}
