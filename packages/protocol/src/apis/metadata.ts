import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, optionalString, string, structs, uuid } from '../schema/fields.ts';
import { authorizedOperations } from './shared-fields.ts';

/** Lists brokers and partition leaders. Null topics means all, and so does an empty list in version 0. */
export const MetadataApi = defineApi({
  key: 3,
  name: 'Metadata',
  versions: [0, 13],
  flexibleSince: 9,
  request: {
    topics: structs({ topicId: uuid.since(10), name: string.nullable(10) }).nullable(1),
    allowAutoTopicCreation: boolean.since(4).default(true),
    includeClusterAuthorizedOperations: boolean.since(8).until(10),
    includeTopicAuthorizedOperations: boolean.since(8),
    /** Leaves out the brokers that have just crashed. It is our own: Kafka skips a tag that it does not know. */
    liveBrokersOnly: boolean.since(9).tagged(10_000),
  },
  response: {
    throttleTimeMs: int32.since(3),
    brokers: structs({ nodeId: int32, host: string, port: int32, rack: optionalString.since(1) }),
    clusterId: optionalString.since(2),
    controllerId: int32.since(1).default(-1),
    topics: structs({
      errorCode: int16,
      name: string.nullable(12),
      topicId: uuid.since(10),
      isInternal: boolean.since(1),
      partitions: structs({
        errorCode: int16,
        partitionIndex: int32,
        leaderId: int32,
        leaderEpoch: int32.since(7).default(-1),
        replicaNodes: array(int32),
        isrNodes: array(int32),
        offlineReplicas: array(int32).since(5),
      }),
      topicAuthorizedOperations: authorizedOperations.since(8),
    }),
    clusterAuthorizedOperations: authorizedOperations.since(8).until(10),
    errorCode: int16.since(13),
  },
});
