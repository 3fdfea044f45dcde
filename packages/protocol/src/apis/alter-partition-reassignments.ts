import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

const allowReplicationFactorChange = boolean.since(1).default(true);

/** Starts moving partitions to other brokers. Null replicas cancels a move. */
export const AlterPartitionReassignmentsApi = defineApi({
  key: 45,
  name: 'AlterPartitionReassignments',
  versions: [0, 1],
  flexibleSince: 0,
  request: {
    timeoutMs: int32.default(60_000),
    allowReplicationFactorChange,
    topics: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, replicas: array(int32).nullable().default(null) }),
    }),
  },
  response: {
    throttleTimeMs: int32,
    allowReplicationFactorChange,
    errorCode: int16,
    errorMessage,
    responses: structs({
      name: string,
      partitions: structs({ partitionIndex: int32, errorCode: int16, errorMessage }),
    }),
  },
});
