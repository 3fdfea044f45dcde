import { defineApi } from '../schema/api.ts';
import { boolean, int16, int32, int64 } from '../schema/fields.ts';
import { transactionalProducer } from './shared-fields.ts';

/** Commits or aborts a transaction. From version 5, the answer has the producer's epoch for the next one. */
export const EndTxnApi = defineApi({
  key: 26,
  name: 'EndTxn',
  versions: [0, 5],
  flexibleSince: 3,
  request: { ...transactionalProducer, committed: boolean },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    producerId: int64.since(5).default(-1),
    producerEpoch: int16.since(5).default(-1),
  },
});
