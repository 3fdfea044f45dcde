import { defineApi } from '../schema/api.ts';
import { int16, int32, int64, optionalString, records, string, structs, uuid } from '../schema/fields.ts';
import { currentLeader, errorMessage, nodeEndpoints } from './shared-fields.ts';

/**
 * Appends one batch to each partition. Versions below 3 are listed only because old librdkafka needs to see
 * them before it compresses.
 */
export const ProduceApi = defineApi({
  key: 0,
  name: 'Produce',
  versions: [0, 13],
  flexibleSince: 9,
  request: {
    transactionalId: optionalString.since(3),
    acks: int16,
    timeoutMs: int32,
    topicData: structs({
      name: string.until(12),
      topicId: uuid.since(13),
      partitionData: structs({ index: int32, records: records.nullable().default(null) }),
    }),
  },
  response: {
    responses: structs({
      name: string.until(12),
      topicId: uuid.since(13),
      partitionResponses: structs({
        index: int32,
        errorCode: int16,
        baseOffset: int64,
        logAppendTimeMs: int64.since(2).default(-1),
        logStartOffset: int64.since(5).default(-1),
        recordErrors: structs({ batchIndex: int32, batchIndexErrorMessage: optionalString }).since(8),
        errorMessage: errorMessage.default(null).since(8),
        currentLeader: currentLeader.since(10).tagged(0),
      }),
    }),
    throttleTimeMs: int32.since(1),
    nodeEndpoints: nodeEndpoints.since(10).tagged(0),
  },
});
