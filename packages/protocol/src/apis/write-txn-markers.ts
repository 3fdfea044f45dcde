import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, int64, int8, string, structs } from '../schema/fields.ts';
import { partitionErrors } from './shared-fields.ts';

/** Ends transactions in some partitions. Kafka's coordinators send it, and so do tools, to abort one that hangs. */
export const WriteTxnMarkersApi = defineApi({
  key: 27,
  name: 'WriteTxnMarkers',
  versions: [0, 2],
  flexibleSince: 1,
  request: {
    markers: structs({
      producerId: int64,
      producerEpoch: int16,
      transactionResult: boolean,
      topics: structs({ name: string, partitionIndexes: array(int32) }),
      coordinatorEpoch: int32,
      transactionVersion: int8.since(2),
    }),
  },
  response: {
    markers: structs({ producerId: int64, topics: structs({ name: string, partitions: partitionErrors }) }),
  },
});
