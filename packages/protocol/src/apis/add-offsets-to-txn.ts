import { defineApi } from '../schema/api.ts';
import { int16, int32, string } from '../schema/fields.ts';
import { transactionalProducer } from './shared-fields.ts';

/** Adds to a transaction the partition of the offsets topic that holds a group. */
export const AddOffsetsToTxnApi = defineApi({
  key: 25,
  name: 'AddOffsetsToTxn',
  versions: [0, 4],
  flexibleSince: 3,
  request: { ...transactionalProducer, groupId: string },
  response: { throttleTimeMs: int32, errorCode: int16 },
});
