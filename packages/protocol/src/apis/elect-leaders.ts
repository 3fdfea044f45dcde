import { defineApi } from '../schema/api.ts';
import { array, int16, int32, int8, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Asks for preferred or unclean elections. Null partitions means all. */
export const ElectLeadersApi = defineApi({
  key: 43,
  name: 'ElectLeaders',
  versions: [0, 2],
  flexibleSince: 2,
  request: {
    electionType: int8.since(1),
    topicPartitions: structs({ topic: string, partitions: array(int32) }).nullable(),
    timeoutMs: int32.default(60_000),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16.since(1),
    replicaElectionResults: structs({
      topic: string,
      partitionResult: structs({ partitionId: int32, errorCode: int16, errorMessage }),
    }),
  },
});
