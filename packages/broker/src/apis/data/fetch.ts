// Fetch, versions 4 to 13, for consumers: followers use the replication listener. Only leaders serve it.
import { FetchApi, IsolationLevel, type ResponseInput } from '@odradek/protocol';
import type { FetchedPartition, ReadPermission } from '@odradek/replication';
import { defineHandler, type RequestContext } from '../handler.ts';
import { checkIsolationLevel } from './isolation-level.ts';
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
    const mayRead = access.isRestricted ? readPermission(request.replicaId, context) : undefined;
    const { sessionId, partitions } = await broker.fetchSessions.fetch(request, connection, mayRead);
    const responses: { topic: string; topicId: string; partitions: PartitionResponse[] }[] = [];
    for (const fetched of partitions) {
      const response = partitionResponse(fetched, request.isolationLevel, apiVersion);
      const last = responses.at(-1);
      if (last?.topic === fetched.topic && last.topicId === fetched.topicId) last.partitions.push(response);
      else responses.push({ topic: fetched.topic, topicId: fetched.topicId, partitions: [response] });
    }
    return { sessionId, responses };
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

function readPermission(replicaId: number, { broker, access }: RequestContext): ReadPermission {
  // A client that poses as a replica is served as a consumer, but needs what a replica needs in Kafka.
  if (replicaId >= 0) return () => access.check('ClusterAction', 'Cluster');
  return ({ topic, topicId }) => {
    const name = topic === '' ? broker.metadataCache.topicById(topicId)?.name : topic;
    // An unknown id fails when it is read.
    return name === undefined || access.check('Read', 'Topic', name);
  };
}

function partitionResponse(
  fetched: FetchedPartition,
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
    records: fetched.records,
  };
}
