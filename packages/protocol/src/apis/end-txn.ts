import { defineApi } from '../schema/api.ts';
import { boolean, int16, int32 } from '../schema/fields.ts';
import { transactionalProducer } from './shared-fields.ts';

/** Commits or aborts a transaction. Version 5 would promise a new producer epoch for each one. */
export const EndTxnApi = defineApi({
  key: 26,
  name: 'EndTxn',
  versions: [0, 3],
  flexibleSince: 3,
  request: { ...transactionalProducer, committed: boolean },
  response: { throttleTimeMs: int32, errorCode: int16 },
});
