import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, string, structs } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Grows topics to `count` partitions. Null assignments leaves the placement to the controller. */
export const CreatePartitionsApi = defineApi({
  key: 37,
  name: 'CreatePartitions',
  versions: [0, 3],
  flexibleSince: 2,
  request: {
    topics: structs({
      name: string,
      count: int32,
      assignments: structs({ brokerIds: array(int32) }).nullable(),
    }),
    timeoutMs: int32,
    validateOnly: boolean,
  },
  response: {
    throttleTimeMs: int32,
    results: structs({ name: string, errorCode: int16, errorMessage: errorMessage.default(null) }),
  },
});
