import type { WantedTopic } from '@odradek/coordinator';
import { ErrorCode, OffsetFetchApi, type RequestOf, type ResponseInput } from '@odradek/protocol';
import { distinctBy } from '../forward.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { orFailure } from './shared.ts';

const FIRST_BATCHED_VERSION = 8;
const FIRST_VERSION_WITH_TOPIC_IDS = 10;

type Topic = WantedTopic & { readonly topicId?: string };
type AskedGroup = Omit<RequestOf<typeof OffsetFetchApi>['groups'][number], 'topics'> & {
  readonly topics: readonly Topic[] | null;
};
type GroupResponse = NonNullable<ResponseInput<typeof OffsetFetchApi>['groups']>[number];
type TopicResponse = NonNullable<GroupResponse['topics']>[number];

/** Never answers "no commit" for a group that is not loaded, since that would reset its consumers. */
export const offsetFetch = defineHandler({
  api: OffsetFetchApi,
  authorization: [
    { needs: 'Describe', on: 'Group', askedByHandler: 'each that is named' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each that is named or listed' },
  ],
  async handle({ requireStable, ...request }, context) {
    if (context.apiVersion < FIRST_BATCHED_VERSION)
      return fetchGroup({ ...request, memberId: null, memberEpoch: -1 }, requireStable, context);
    const { distinct } = distinctBy(request.groups, ({ groupId }) => groupId);
    const groups = distinct.map((group) =>
      orFailure(
        () => fetchGroup(group, requireStable, context),
        ({ code }) => ({ groupId: group.groupId, errorCode: code }),
      ),
    );
    return { groups: await Promise.all(groups) };
  },
  errorResponse: ({ topics, groups }, errorCode) => ({
    errorCode,
    // Versions 0 and 1 have no error but the partitions'.
    topics: failTopics(topics ?? [], errorCode),
    groups: groups.map(({ groupId }) => ({ groupId, errorCode })),
  }),
});

async function fetchGroup(
  asked: AskedGroup,
  requireStable: boolean,
  { broker, access, apiVersion }: RequestContext,
): Promise<GroupResponse> {
  const { groupId } = asked;
  const { metadataCache } = broker;
  access.require('Describe', 'Group', groupId);
  const shard = await broker.groupCoordinator.shardFor(groupId);
  const wanted: Topic[] = [];
  const refused: TopicResponse[] = [];
  for (const topic of asked.topics ?? []) {
    const name =
      apiVersion < FIRST_VERSION_WITH_TOPIC_IDS
        ? topic.name
        : metadataCache.topicById(topic.topicId ?? '')?.name;
    if (name === undefined) refused.push(...failTopics([topic], ErrorCode.UNKNOWN_TOPIC_ID));
    else if (access.check('Describe', 'Topic', name)) wanted.push({ ...topic, name });
    else refused.push(...failTopics([topic], ErrorCode.TOPIC_AUTHORIZATION_FAILED));
  }
  const found = await shard.fetchOffsets(groupId, asked.topics && wanted, requireStable, asked);
  const told = found.filter(({ name }) => access.has('Describe', 'Topic', name));
  return { groupId, topics: [...(apiVersion === 0 ? told.map(failUncommitted) : told), ...refused] };
}

/** Version 0 says with an error that there is no commit. */
function failUncommitted({ partitions, ...topic }: TopicResponse): TopicResponse {
  return {
    ...topic,
    partitions: (partitions ?? []).map((partition) =>
      partition.committedOffset === -1
        ? { ...partition, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION }
        : partition,
    ),
  };
}

function failTopics(topics: readonly Topic[], errorCode: number): TopicResponse[] {
  return topics.map(({ name, topicId, partitionIndexes }) => ({
    name,
    topicId,
    partitions: partitionIndexes.map((partitionIndex) => ({
      partitionIndex,
      committedOffset: -1,
      errorCode,
    })),
  }));
}
