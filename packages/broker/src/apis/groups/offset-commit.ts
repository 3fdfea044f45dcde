import { ErrorCode, OffsetCommitApi, type RequestOf, type ResponseInput } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';

const FIRST_VERSION_WITH_MEMBER_EPOCHS = 9;
const FIRST_VERSION_WITH_TOPIC_IDS = 10;

type Topic = RequestOf<typeof OffsetCommitApi>['topics'][number];
type TopicResponse = NonNullable<ResponseInput<typeof OffsetCommitApi>['topics']>[number];

/** Answered once every in-sync replica has the commit. */
export const offsetCommit = defineHandler({
  api: OffsetCommitApi,
  authorization: [
    { needs: 'Read', on: 'Group' },
    { needs: 'Read', on: 'Topic' },
  ],
  async handle(request, { broker, apiVersion }) {
    const shard = await broker.groupCoordinator.shardFor(request.groupId);
    const isById = apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS;
    const topics = request.topics.map((topic) =>
      isById ? { ...topic, name: broker.metadataCache.topicById(topic.topicId)?.name ?? '' } : topic,
    );
    const knowsMemberEpochs = apiVersion >= FIRST_VERSION_WITH_MEMBER_EPOCHS;
    const results = await shard.commitOffsets({ knowsMemberEpochs, ...request, topics });
    return {
      topics: topics.map((topic, index) =>
        isById && topic.name === ''
          ? failTopic(topic, ErrorCode.UNKNOWN_TOPIC_ID)
          : { topicId: topic.topicId, ...results[index] },
      ),
    };
  },
  errorResponse: ({ topics }, errorCode) => ({ topics: topics.map((topic) => failTopic(topic, errorCode)) }),
});

function failTopic({ name, topicId, partitions }: Topic, errorCode: number): TopicResponse {
  return {
    name,
    topicId,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
  };
}
