import { defineApi } from '../schema/api.ts';
import { array, int16, int32, int64, string, structs } from '../schema/fields.ts';

/** Tells the coordinator where a transaction is about to write. Later versions are between Kafka's brokers. */
export const AddPartitionsToTxnApi = defineApi({
  key: 24,
  name: 'AddPartitionsToTxn',
  versions: [0, 3],
  flexibleSince: 3,
  request: {
    v3AndBelowTransactionalId: string,
    v3AndBelowProducerId: int64,
    v3AndBelowProducerEpoch: int16,
    v3AndBelowTopics: structs({ name: string, partitions: array(int32) }),
  },
  response: {
    throttleTimeMs: int32,
    resultsByTopicV3AndBelow: structs({
      name: string,
      resultsByPartition: structs({ partitionIndex: int32, partitionErrorCode: int16 }),
    }),
  },
});
