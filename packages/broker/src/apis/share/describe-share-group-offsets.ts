import {
  DescribeShareGroupOffsetsApi,
  ErrorCode,
  type RequestOf,
  type ResponseInput,
  ZERO_UUID,
} from '@odradek/protocol';
import { explained, orFailure } from '../groups/shared.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { byTopicId } from './by-topic.ts';

type AskedGroup = RequestOf<typeof DescribeShareGroupOffsetsApi>['groups'][number];
type AskedTopic = NonNullable<AskedGroup['topics']>[number];
type GroupResponse = NonNullable<ResponseInput<typeof DescribeShareGroupOffsetsApi>['groups']>[number];
type TopicResponse = NonNullable<GroupResponse['topics']>[number];
type PartitionResponse = NonNullable<TopicResponse['partitions']>[number];

const NO_PROGRESS = { startOffset: -1, lag: -1 };

export const describeShareGroupOffsets = defineHandler({
  api: DescribeShareGroupOffsetsApi,
  authorization: [
    { needs: 'Describe', on: 'Group' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each that is named; a listing leaves out the others' },
  ],
  async handle({ groups }, context) {
    const describe = ({ groupId, topics }: AskedGroup): Promise<GroupResponse> =>
      orFailure<GroupResponse>(
        async () => {
          const asked = topics ?? (await visibleTopicsOf(groupId, context));
          return {
            groupId,
            topics: await Promise.all(asked.map((topic) => describeTopic(groupId, topic, context))),
          };
        },
        (error) => ({ groupId, ...explained(error) }),
      );
    return { groups: await Promise.all(groups.map(describe)) };
  },
  errorResponse: ({ groups }, errorCode) => ({
    groups: groups.map(({ groupId }) => ({ groupId, errorCode })),
  }),
});

async function visibleTopicsOf(groupId: string, { broker, access }: RequestContext): Promise<AskedTopic[]> {
  const { shareOffsets } = await broker.groupCoordinator.shardFor(groupId);
  return byTopicId(shareOffsets.initializedPartitions(groupId), ({ partition }) => partition).flatMap(
    ({ topicId, partitions }) => {
      const topicName = broker.metadataCache.topicById(topicId)?.name;
      return topicName !== undefined && access.has('Describe', 'Topic', topicName)
        ? { topicName, partitions }
        : [];
    },
  );
}

async function describeTopic(
  groupId: string,
  { topicName, partitions }: AskedTopic,
  { broker, access }: RequestContext,
): Promise<TopicResponse> {
  const isAllowed = access.check('Describe', 'Topic', topicName);
  const topic = isAllowed ? broker.metadataCache.topic(topicName) : undefined;
  if (!topic) {
    const errorCode = isAllowed ? ErrorCode.NONE : ErrorCode.TOPIC_AUTHORIZATION_FAILED;
    const refused = partitions.map((partitionIndex) => ({ partitionIndex, ...NO_PROGRESS, errorCode }));
    return { topicName, topicId: ZERO_UUID, partitions: refused };
  }
  const highWatermarks = await broker.replicaManager.highWatermarks(
    partitions.map((partition) => ({ topic: topicName, partition })),
  );
  const described = partitions.map(async (partition, index) => ({
    partitionIndex: partition,
    ...(await orFailure<PartitionResponse>(
      () =>
        broker.shareCoordinator.describeProgress(
          { groupId, topicId: topic.id, partition },
          highWatermarks[index],
        ),
      (error) => ({ ...NO_PROGRESS, ...explained(error) }),
    )),
  }));
  return { topicName, topicId: topic.id, partitions: await Promise.all(described) };
}
