import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, string, struct, structs, uuid } from '../schema/fields.ts';
import { authorizedOperations } from './shared-fields.ts';

/** The partition with which a page begins. */
const cursor = struct({ topicName: string, partitionIndex: int32 }).nullable().default(null);

/** Describes partitions a page at a time, in the order of their topics' names. No topics means all. */
export const DescribeTopicPartitionsApi = defineApi({
  key: 75,
  name: 'DescribeTopicPartitions',
  versions: [0, 0],
  flexibleSince: 0,
  request: {
    topics: structs({ name: string }),
    responsePartitionLimit: int32.default(2000),
    cursor,
  },
  response: {
    throttleTimeMs: int32,
    topics: structs({
      errorCode: int16,
      name: string.nullable(),
      topicId: uuid,
      isInternal: boolean,
      partitions: structs({
        errorCode: int16,
        partitionIndex: int32,
        leaderId: int32,
        leaderEpoch: int32.default(-1),
        replicaNodes: array(int32),
        isrNodes: array(int32),
        eligibleLeaderReplicas: array(int32).nullable().default(null),
        lastKnownElr: array(int32).nullable().default(null),
        offlineReplicas: array(int32),
      }),
      topicAuthorizedOperations: authorizedOperations,
    }),
    nextCursor: cursor,
  },
});
