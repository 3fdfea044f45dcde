import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, int64, string, structs } from '../schema/fields.ts';
import { transactionalProducer } from './shared-fields.ts';

const topics = structs({ name: string, partitions: array(int32) });
const topicResults = structs({
  name: string,
  resultsByPartition: structs({ partitionIndex: int32, partitionErrorCode: int16 }),
});

/** Tells the coordinator where a transaction is about to write. From version 4 it is how Kafka's leaders ask. */
export const AddPartitionsToTxnApi = defineApi({
  key: 24,
  name: 'AddPartitionsToTxn',
  versions: [0, 5],
  defaultVersion: 3,
  flexibleSince: 3,
  request: {
    transactions: structs({ ...transactionalProducer, verifyOnly: boolean, topics }).since(4),
    v3AndBelowTransactionalId: string.until(3),
    v3AndBelowProducerId: int64.until(3),
    v3AndBelowProducerEpoch: int16.until(3),
    v3AndBelowTopics: topics.until(3),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16.since(4),
    resultsByTransaction: structs({ transactionalId: string, topicResults }).since(4),
    resultsByTopicV3AndBelow: topicResults.until(3),
  },
});
