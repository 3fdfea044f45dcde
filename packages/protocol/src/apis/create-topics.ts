import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, int8, string, structs, uuid } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Creates topics from counts or from assignments. A count of -1 asks for the broker's default. */
export const CreateTopicsApi = defineApi({
  key: 19,
  name: 'CreateTopics',
  versions: [0, 7],
  flexibleSince: 5,
  request: {
    topics: structs({
      name: string,
      numPartitions: int32,
      replicationFactor: int16,
      assignments: structs({ partitionIndex: int32, brokerIds: array(int32) }),
      configs: structs({ name: string, value: string.nullable() }),
    }),
    timeoutMs: int32.default(60_000),
    validateOnly: boolean.since(1),
  },
  response: {
    throttleTimeMs: int32.since(2),
    topics: structs({
      name: string,
      topicId: uuid.since(7),
      errorCode: int16,
      errorMessage: errorMessage.since(1),
      topicConfigErrorCode: int16.since(5).tagged(0),
      numPartitions: int32.since(5).default(-1),
      replicationFactor: int16.since(5).default(-1),
      configs: structs({
        name: string,
        value: string.nullable(),
        readOnly: boolean,
        configSource: int8.default(-1),
        isSensitive: boolean,
      })
        .nullable()
        .since(5),
    }),
  },
});
