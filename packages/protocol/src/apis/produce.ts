import { defineApi } from '../schema/api.ts';
import { int16, int32, int64, optionalString, records, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/**
 * Appends one batch to each partition. Versions below 3 are listed only because old librdkafka needs to see
 * them before it compresses.
 */
export const ProduceApi = defineApi({
  key: 0,
  name: 'Produce',
  versions: [0, 9],
  flexibleSince: 9,
  request: {
    transactionalId: optionalString.since(3),
    acks: int16,
    timeoutMs: int32,
    topicData: structs({
      name: string,
      partitionData: structs({ index: int32, records: records.nullable().default(null) }),
    }),
  },
  response: {
    responses: structs({
      name: string,
      partitionResponses: structs({
        index: int32,
        errorCode: int16,
        baseOffset: int64,
        logAppendTimeMs: int64.since(2).default(-1),
        logStartOffset: int64.since(5).default(-1),
        recordErrors: structs({ batchIndex: int32, batchIndexErrorMessage: optionalString }).since(8),
        errorMessage: errorMessage.default(null).since(8),
      }),
    }),
    throttleTimeMs: int32.since(1),
  },
});
