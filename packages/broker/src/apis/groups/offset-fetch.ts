import type { WantedTopic } from '@odradek/coordinator';
import { ErrorCode, OffsetFetchApi, type ResponseInput } from '@odradek/protocol';
import { distinctBy } from '../forward.ts';
import { defineHandler } from '../handler.ts';
import { orFailure } from './shared.ts';

const FIRST_BATCHED_VERSION = 8;

type TopicResponse = NonNullable<ResponseInput<typeof OffsetFetchApi>['topics']>[number];

/** Never answers "no commit" for a group that is not loaded, since that would reset its consumers. */
export const offsetFetch = defineHandler({
  api: OffsetFetchApi,
  authorization: [
    { needs: 'Describe', on: 'Group', askedByHandler: 'each that is named' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each that is named or listed' },
  ],
  async handle(request, { broker, access, apiVersion }) {
    const fetchGroup = async (groupId: string, wanted: readonly WantedTopic[] | null) => {
      access.require('Describe', 'Group', groupId);
      const shard = await broker.groupCoordinator.shardFor(groupId);
      const found = await shard.fetchOffsets(groupId, wanted, request.requireStable);
      const topics = found.filter(({ name }) => access.has('Describe', 'Topic', name));
      const denied = wanted?.filter(({ name }) => !access.check('Describe', 'Topic', name)) ?? [];
      return { groupId, topics: [...topics, ...failTopics(denied, ErrorCode.TOPIC_AUTHORIZATION_FAILED)] };
    };
    if (apiVersion < FIRST_BATCHED_VERSION) return fetchGroup(request.groupId, request.topics);
    const { distinct } = distinctBy(request.groups, ({ groupId }) => groupId);
    const groups = distinct.map(({ groupId, topics }) =>
      orFailure<{ groupId: string; errorCode?: number }>(
        () => fetchGroup(groupId, topics),
        ({ code }) => ({ groupId, errorCode: code }),
      ),
    );
    return { groups: await Promise.all(groups) };
  },
  errorResponse: ({ topics, groups }, errorCode) => ({
    errorCode,
    // Version 1 has no error but the partitions'.
    topics: failTopics(topics ?? [], errorCode),
    groups: groups.map(({ groupId }) => ({ groupId, errorCode })),
  }),
});

function failTopics(topics: readonly WantedTopic[], errorCode: number): TopicResponse[] {
  return topics.map(({ name, partitionIndexes }) => ({
    name,
    partitions: partitionIndexes.map((partitionIndex) => ({
      partitionIndex,
      committedOffset: -1,
      errorCode,
    })),
  }));
}
