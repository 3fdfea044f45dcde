// Fetch, for consumers: followers use the replication listener.
import type { MetadataCache, TopicImage } from '@odradek/metadata';
import { ErrorCode, FetchApi, IsolationLevel, type ResponseInput } from '@odradek/protocol';
import type { FetchedPartition, ReadPermission } from '@odradek/replication';
import { defineHandler, type RequestContext } from '../handler.ts';
import { checkIsolationLevel } from './isolation-level.ts';
import { type CurrentLeader, LeaderHints } from './leader-hints.ts';
import { withoutStorageError } from './partition-errors.ts';

const FIRST_VERSION_WITH_STORAGE_ERROR = 6;

type TopicResponse = NonNullable<ResponseInput<typeof FetchApi>['responses']>[number];
type PartitionResponse = NonNullable<TopicResponse['partitions']>[number];

export const fetchHandler = defineHandler({
  api: FetchApi,
  authorization: [
    { needs: 'Read', on: 'Topic', askedByHandler: 'in the request or its session' },
    { needs: 'ClusterAction', on: 'Cluster', askedByHandler: 'instead, with a replica id' },
  ],

  async handle(request, context) {
    checkIsolationLevel(request.isolationLevel);
    const { broker, connection, access, apiVersion } = context;
    // A client that poses as a replica is served as a consumer, but as in Kafka only by leaders.
    const isReplica = request.replicaId >= 0 || request.replicaState.replicaId >= 0;
    const mayRead = access.isRestricted ? readPermission(isReplica, context) : undefined;
    const asked = isReplica ? { ...request, rackId: '' } : request;
    const { sessionId, partitions } = await broker.fetchSessions.fetch(asked, connection, mayRead);
    const hints = new LeaderHints('Fetch', context);
    const responses: { topic: string; topicId: string; partitions: PartitionResponse[] }[] = [];
    for (const fetched of partitions) {
      const { topic, topicId, partition, errorCode } = fetched;
      const image = errorCode === ErrorCode.NONE ? undefined : topicOf(fetched, broker.metadataCache);
      const leader = image && hints.currentLeader(image, partition, errorCode, fetched === partitions.at(-1));
      const wayBack = image && asked.rackId ? hints.wayBackToLeader(image, partition, errorCode) : undefined;
      const told = wayBack === undefined ? fetched : { ...fetched, preferredReadReplica: wayBack };
      const response = partitionResponse(told, leader, request.isolationLevel, apiVersion);
      const last = responses.at(-1);
      if (last?.topic === topic && last.topicId === topicId) last.partitions.push(response);
      else responses.push({ topic, topicId, partitions: [response] });
    }
    return { sessionId, responses, nodeEndpoints: hints.nodeEndpoints };
  },

  errorResponse({ topics, sessionEpoch }, errorCode) {
    // An incremental fetch fails as a whole. Before version 7 only the partitions can carry an error.
    const failedTopics = sessionEpoch > 0 ? [] : topics;
    return {
      errorCode,
      responses: failedTopics.map(({ topic, topicId, partitions }) => ({
        topic,
        topicId,
        partitions: partitions.map(({ partition }) => ({
          partitionIndex: partition,
          errorCode,
          highWatermark: -1,
        })),
      })),
    };
  },
});

function topicOf({ topic, topicId }: FetchedPartition, cache: MetadataCache): TopicImage | undefined {
  return topic === '' ? cache.topicById(topicId) : cache.topic(topic);
}

function readPermission(isReplica: boolean, { broker, access }: RequestContext): ReadPermission {
  if (isReplica) return () => access.check('ClusterAction', 'Cluster');
  return ({ topic, topicId }) => {
    const name = topic === '' ? broker.metadataCache.topicById(topicId)?.name : topic;
    // An unknown id fails when it is read.
    return name === undefined || access.check('Read', 'Topic', name);
  };
}

function partitionResponse(
  fetched: FetchedPartition,
  currentLeader: CurrentLeader | undefined,
  isolationLevel: number,
  apiVersion: number,
): PartitionResponse {
  const { errorCode, highWatermark, divergingEpoch } = fetched;
  return {
    partitionIndex: fetched.partition,
    errorCode: apiVersion < FIRST_VERSION_WITH_STORAGE_ERROR ? withoutStorageError(errorCode) : errorCode,
    highWatermark,
    lastStableOffset: fetched.lastStableOffset,
    logStartOffset: fetched.logStartOffset,
    divergingEpoch: divergingEpoch && {
      epoch: divergingEpoch.leaderEpoch,
      endOffset: divergingEpoch.endOffset,
    },
    abortedTransactions:
      isolationLevel === IsolationLevel.READ_COMMITTED ? (fetched.abortedTransactions ?? []) : null,
    currentLeader,
    preferredReadReplica: fetched.preferredReadReplica,
    records: fetched.records,
  };
}
