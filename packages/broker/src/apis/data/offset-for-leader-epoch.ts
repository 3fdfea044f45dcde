// OffsetForLeaderEpoch. Consumers use it to notice truncation; followers learn that from a fetch.
import { ErrorCode, OffsetForLeaderEpochApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { kafkaErrorOf } from './partition-errors.ts';

export const offsetForLeaderEpochHandler = defineHandler({
  api: OffsetForLeaderEpochApi,
  authorization: [{ needs: 'Describe', on: 'Topic', orOnCluster: 'ClusterAction' }],

  handle: ({ topics }, { broker }) => ({
    topics: topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition, currentLeaderEpoch, leaderEpoch }) => {
        try {
          const { log } = broker.replicaManager.leaderPartition(topic, partition, currentLeaderEpoch);
          return { partition, errorCode: ErrorCode.NONE, ...log.endOffsetForEpoch(leaderEpoch) };
        } catch (thrown) {
          return { partition, errorCode: kafkaErrorOf(thrown).code };
        }
      }),
    })),
  }),

  errorResponse: ({ topics }, errorCode) => ({
    topics: topics.map(({ topic, partitions }) => ({
      topic,
      partitions: partitions.map(({ partition }) => ({ partition, errorCode })),
    })),
  }),
});
