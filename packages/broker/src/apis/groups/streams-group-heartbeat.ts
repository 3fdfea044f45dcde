import { checkStreamsHeartbeat, checkTopicNames, type InternalTopic, someOf } from '@odradek/coordinator';
import { withTimeout } from '@odradek/platform';
import {
  ErrorCode,
  errorName,
  type ResponseInput,
  StreamsGroupHeartbeatApi,
  StreamsStatus,
  topicsOfTopology,
} from '@odradek/protocol';
import { toNewTopic, USE_DEFAULT } from '../admin/create-topics.ts';
import { defineHandler, type RequestContext } from '../handler.ts';
import { clientOf, explained, orFailure, requireProtocol } from './shared.ts';

const FIRST_VERSION_WITH_CLIENT_TAGS_STATUS = 1;
/** A creation that takes longer goes on, and a later heartbeat sees the topic. */
const CREATION_WAIT_MS = 500;

/** Answered once all that it tells of is replicated. */
export const streamsGroupHeartbeat = defineHandler({
  api: StreamsGroupHeartbeatApi,
  authorization: [
    { needs: 'Read', on: 'Group' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each in the topology' },
    {
      needs: 'Create',
      on: 'Topic',
      orOnCluster: 'Create',
      askedByHandler: 'each internal topic that is missing',
    },
  ],
  handle: (request, context) =>
    orFailure<ResponseInput<typeof StreamsGroupHeartbeatApi>>(async () => {
      requireProtocol('streams', context);
      const { broker, access, apiVersion } = context;
      const names = topicsOfTopology(request.topology);
      checkTopicNames(names);
      for (const name of names) access.require('Describe', 'Topic', name);
      checkStreamsHeartbeat(request);
      const shard = await broker.groupCoordinator.shardFor(request.groupId);
      const { reply, missingTopics } = await shard.streamsHeartbeat({ ...request, ...clientOf(context) });
      const failure = missingTopics.length > 0 ? await createTopics(missingTopics, context) : undefined;
      const status = reply.status
        .filter(
          ({ statusCode }) =>
            statusCode !== StreamsStatus.MISSING_CLIENT_TAGS ||
            apiVersion >= FIRST_VERSION_WITH_CLIENT_TAGS_STATUS,
        )
        .map((each) =>
          failure && each.statusCode === StreamsStatus.MISSING_INTERNAL_TOPICS
            ? { ...each, statusDetail: `${each.statusDetail}. ${failure}` }
            : each,
        );
      return { ...reply, status };
    }, explained),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});

/** With the client's rights and quota. Returns why some cannot be created, if that is known in time. */
async function createTopics(
  topics: readonly InternalTopic[],
  { broker, access, chargeMutations }: RequestContext,
): Promise<string | undefined> {
  const denied = access.has('Create', 'Cluster')
    ? []
    : topics.filter(({ name }) => !access.check('Create', 'Topic', name));
  if (denied.length > 0) return `The client may not create ${someOf(denied.map(({ name }) => name))}`;
  const failures: string[] = [];
  const creations = topics.map(async ({ name, partitions, replicationFactor, topicConfigs }) => {
    const configs = topicConfigs.map(({ key, value }) => ({ name: key, value }));
    const asked = {
      name,
      numPartitions: partitions,
      replicationFactor: replicationFactor || USE_DEFAULT,
      assignments: [],
      configs,
    };
    const problem = await orFailure(
      async () => {
        const errorCode = await broker.topicCreator.create(toNewTopic(asked, broker), chargeMutations);
        return errorCode === ErrorCode.NONE ? undefined : errorName(errorCode);
      },
      ({ message }) => message,
    );
    if (problem) failures.push(`${name} (${problem})`);
  });
  await withTimeout(broker.platform.clock, CREATION_WAIT_MS, 'Creation', Promise.all(creations)).catch(
    () => undefined,
  );
  return failures.length > 0 ? `Cannot create ${someOf(failures)}` : undefined;
}
