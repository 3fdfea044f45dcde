import { defineApi } from '../schema/api.ts';
import { array, int16, int32, int64, optionalString, string, structs } from '../schema/fields.ts';

/** Lists the transactional ids that this broker coordinates. An empty filter lets all through. */
export const ListTransactionsApi = defineApi({
  key: 66,
  name: 'ListTransactions',
  versions: [0, 2],
  flexibleSince: 0,
  request: {
    stateFilters: array(string),
    producerIdFilters: array(int64),
    durationFilter: int64.since(1).default(-1),
    transactionalIdPattern: optionalString.since(2),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    unknownStateFilters: array(string),
    transactionStates: structs({ transactionalId: string, producerId: int64, transactionState: string }),
  },
});
