import {
  isInternalTopic,
  NO_LEADER,
  type PartitionState,
  type TopicImage,
  topicNameProblem,
} from '@odradek/metadata';
import { withTimeout } from '@odradek/platform';
import { ErrorCode, MetadataApi, type RequestOf, type ResponseInput, ZERO_UUID } from '@odradek/protocol';
import type { BrokerServices } from '../../broker-services.ts';
import { CLOSE_CONNECTION, defineHandler, type Reply, type RequestContext } from '../handler.ts';

type Request = RequestOf<typeof MetadataApi>;
type AskedTopic = NonNullable<Request['topics']>[number];
type TopicResponse = NonNullable<ResponseInput<typeof MetadataApi>['topics']>[number];
type PartitionResponse = NonNullable<TopicResponse['partitions']>[number];

/** Creation takes milliseconds, so waiting for it spares the client a back-off. */
const AUTO_CREATE_WAIT_MS = 2000;
const FIRST_VERSION_WITH_LISTENER_ERROR = 6;
const FIRST_VERSION_WITH_LOOKUP_BY_ID = 12;

/** Any broker answers from its cache, with the addresses of the listener that the client came in on. */
export const metadata = defineHandler({
  api: MetadataApi,
  authorization: [
    { needs: 'Describe', on: 'Topic', askedByHandler: 'each that is named or listed' },
    { needs: 'Create', on: 'Topic', orOnCluster: 'Create', askedByHandler: 'to create it on first use' },
    { needs: 'Describe', on: 'Cluster', askedByHandler: 'only for its authorized operations' },
  ],
  handle(request, context) {
    const { broker, access, apiVersion } = context;
    const asked = request.topics ?? [];
    if (apiVersion < FIRST_VERSION_WITH_LOOKUP_BY_ID && asked.some(isAskedById)) {
      return errorResponse(request, ErrorCode.INVALID_REQUEST);
    }
    const mayCreate = request.allowAutoTopicCreation && broker.config.get('auto.create.topics.enable');
    const creationErrors = new Map<string, number>();
    const toCreate = new Set<string>();
    for (const name of mayCreate ? asked.flatMap((topic) => missingName(topic, broker)) : []) {
      if (!access.has('Describe', 'Topic', name)) continue;
      if (!access.has('Create', 'Cluster') && !access.check('Create', 'Topic', name)) {
        creationErrors.set(name, ErrorCode.TOPIC_AUTHORIZATION_FAILED);
      } else if (!isInternalTopic(name) && !topicNameProblem(name)) toCreate.add(name);
    }
    if (toCreate.size === 0) {
      const answer = (): Reply<typeof MetadataApi> => describe(request, context, creationErrors);
      return untilFailedOver(request, context)?.then(answer) ?? answer();
    }
    return autoCreate([...toCreate], context).then((errorCodes) =>
      describe(request, context, new Map([...creationErrors, ...errorCodes])),
    );
  },
  errorResponse,
});

function errorResponse({ topics }: Request, errorCode: number): Reply<typeof MetadataApi> {
  return {
    errorCode,
    topics: (topics ?? []).map(({ name, topicId }) => ({ errorCode, name: name ?? '', topicId })),
  };
}

export function missingTopicError(name: string): number {
  return topicNameProblem(name) ? ErrorCode.INVALID_TOPIC_EXCEPTION : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
}

function isAskedById({ name, topicId }: AskedTopic): boolean {
  return name === null || topicId !== ZERO_UUID;
}

/** A name beside an id is ignored, so it must not make the same topic count as another. */
function lookupKey(topic: AskedTopic): string {
  return isAskedById(topic) ? `id ${topic.topicId}` : `name ${topic.name ?? ''}`;
}

function missingName(topic: AskedTopic, broker: BrokerServices): string[] {
  const { name } = topic;
  return name === null || isAskedById(topic) || broker.metadataCache.topic(name) ? [] : [name];
}

/** Null for all. */
function askedTopics({ topics }: Request, apiVersion: number): Request['topics'] {
  return apiVersion === 0 && topics?.length === 0 ? null : topics;
}

function findTopic(asked: AskedTopic, { metadataCache }: BrokerServices): TopicImage | undefined {
  return isAskedById(asked) ? metadataCache.topicById(asked.topicId) : metadataCache.topic(asked.name ?? '');
}

/** Undefined unless the answer would name a leader that seems to have just crashed. */
function untilFailedOver(
  request: Request,
  { broker, access, apiVersion }: RequestContext,
): Promise<unknown> | undefined {
  if (broker.suspectedBrokers.isEmpty) return undefined;
  const asked = askedTopics(request, apiVersion)?.flatMap((topic) => findTopic(topic, broker) ?? []);
  const leaderIds = new Set<number>();
  for (const { name, partitions } of new Set(asked ?? broker.metadataCache.topics())) {
    if (access.has('Describe', 'Topic', name)) for (const { leader } of partitions) leaderIds.add(leader);
  }
  return broker.suspectedBrokers.untilSettled(leaderIds);
}

/** Gives, by name, the error to answer with if the topic is still missing. */
async function autoCreate(
  names: readonly string[],
  { broker, chargeMutations }: RequestContext,
): Promise<Map<string, number>> {
  const partitionCount = broker.config.get('num.partitions');
  const replicationFactor = broker.config.get('default.replication.factor');
  const errorCodes = new Map<string, number>(names.map((name) => [name, ErrorCode.LEADER_NOT_AVAILABLE]));
  const creations = [...errorCodes.keys()].map(async (name) => {
    const errorCode = await broker.topicCreator.create(
      { name, partitionCount, replicationFactor, config: {} },
      chargeMutations,
    );
    // As in Kafka, the topic is then unknown, and the client asks again.
    if (errorCode === ErrorCode.THROTTLING_QUOTA_EXCEEDED) errorCodes.delete(name);
    else if (errorCode !== ErrorCode.NONE && errorCode !== ErrorCode.REQUEST_TIMED_OUT)
      errorCodes.set(name, errorCode);
  });
  await withTimeout(broker.platform.clock, AUTO_CREATE_WAIT_MS, 'Creation', Promise.all(creations)).catch(
    () => undefined,
  );
  return errorCodes;
}

function describe(
  request: Request,
  context: RequestContext,
  creationErrors: Map<string, number>,
): Reply<typeof MetadataApi> {
  const { broker, connection, access, apiVersion } = context;
  // A stale answer would send clients to old leaders, and hanging up sends a client of any version to another broker.
  if (!broker.hasCurrentMetadata) return CLOSE_CONNECTION;
  const cache = broker.metadataCache;
  const describeTopic = ({ name, id, partitions }: TopicImage): TopicResponse => ({
    name,
    topicId: id,
    isInternal: isInternalTopic(name),
    partitions: partitions.map((state) => describePartition(state, context)),
    topicAuthorizedOperations: request.includeTopicAuthorizedOperations
      ? access.authorizedOperations('Topic', name)
      : undefined,
  });
  const lookUp = (asked: AskedTopic): TopicResponse => {
    const { topicId } = asked;
    const name = asked.name ?? '';
    const topic = findTopic(asked, broker);
    if (!topic && isAskedById(asked)) return { errorCode: ErrorCode.UNKNOWN_TOPIC_ID, name: null, topicId };
    // A refusal repeats what was asked and no more, whether or not the topic exists.
    if (!access.check('Describe', 'Topic', topic?.name ?? name)) {
      return {
        errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED,
        name: isAskedById(asked) ? null : name,
        topicId,
      };
    }
    if (topic) return describeTopic(topic);
    return {
      errorCode: creationErrors.get(name) ?? missingTopicError(name),
      name,
      isInternal: isInternalTopic(name),
    };
  };
  const asked = askedTopics(request, apiVersion);
  const distinct = asked && new Map(asked.map((topic) => [lookupKey(topic), topic]));
  const nodes = request.liveBrokersOnly
    ? cache.nodes(connection.listenerName).values()
    : broker.crashedBrokers.withLiveNodes(connection.listenerName);
  return {
    clusterId: broker.clusterId,
    controllerId: cache.controllerId,
    brokers: Array.from(nodes, ({ id, ...node }) => ({ nodeId: id, ...node })),
    topics: distinct
      ? Array.from(distinct.values(), lookUp)
      : [...cache.topics()].filter(({ name }) => access.has('Describe', 'Topic', name)).map(describeTopic),
    clusterAuthorizedOperations: request.includeClusterAuthorizedOperations
      ? access.authorizedOperations('Cluster')
      : undefined,
  };
}

function describePartition(
  state: PartitionState,
  { broker, connection, apiVersion }: RequestContext,
): PartitionResponse {
  const cache = broker.metadataCache;
  const nodes = cache.nodes(connection.listenerName);
  // Version 0 clients cannot cope with an id that is not among the brokers.
  const shown = (ids: readonly number[]): readonly number[] =>
    apiVersion === 0 ? ids.filter((id) => nodes.has(id)) : ids;
  const replicaNodes = shown(state.replicas);
  const hasLeader = nodes.has(state.leader);
  let errorCode: number = ErrorCode.NONE;
  if (!hasLeader) {
    const lacksListener = cache.broker(state.leader) && apiVersion >= FIRST_VERSION_WITH_LISTENER_ERROR;
    errorCode = lacksListener ? ErrorCode.LISTENER_NOT_FOUND : ErrorCode.LEADER_NOT_AVAILABLE;
  } else if (replicaNodes.length < state.replicas.length) {
    errorCode = ErrorCode.REPLICA_NOT_AVAILABLE;
  }
  return {
    errorCode,
    partitionIndex: state.partition,
    leaderId: hasLeader ? state.leader : NO_LEADER,
    leaderEpoch: state.leaderEpoch,
    replicaNodes,
    isrNodes: shown(state.isr),
    offlineReplicas: cache.offlineReplicas(state),
  };
}
