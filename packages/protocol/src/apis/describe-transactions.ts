import { defineApi } from '../schema/api.ts';
import { array, int16, int32, int64, string, structs } from '../schema/fields.ts';

/** Tells what the coordinator knows of some transactional ids. */
export const DescribeTransactionsApi = defineApi({
  key: 65,
  name: 'DescribeTransactions',
  versions: [0, 0],
  flexibleSince: 0,
  request: { transactionalIds: array(string) },
  response: {
    throttleTimeMs: int32,
    transactionStates: structs({
      errorCode: int16,
      transactionalId: string,
      transactionState: string,
      transactionTimeoutMs: int32,
      transactionStartTimeMs: int64,
      producerId: int64,
      producerEpoch: int16,
      topics: structs({ topic: string, partitions: array(int32) }),
    }),
  },
});
