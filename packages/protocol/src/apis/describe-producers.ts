import { defineApi } from '../schema/api.ts';
import { array, int16, int32, int64, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Tells what a replica knows of each producer of some partitions. */
export const DescribeProducersApi = defineApi({
  key: 61,
  name: 'DescribeProducers',
  versions: [0, 0],
  flexibleSince: 0,
  request: { topics: structs({ name: string, partitionIndexes: array(int32) }) },
  response: {
    throttleTimeMs: int32,
    topics: structs({
      name: string,
      partitions: structs({
        partitionIndex: int32,
        errorCode: int16,
        errorMessage: errorMessage.default(null),
        activeProducers: structs({
          producerId: int64,
          producerEpoch: int32,
          lastSequence: int32.default(-1),
          lastTimestamp: int64.default(-1),
          coordinatorEpoch: int32,
          currentTxnStartOffset: int64.default(-1),
        }),
      }),
    }),
  },
});
