import { defineApi } from '../schema/api.ts';
import { array, int16, int32, optionalString, string, structs, uuid } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

/** Deletes topics by name, or from version 6 by name or id. */
export const DeleteTopicsApi = defineApi({
  key: 20,
  name: 'DeleteTopics',
  versions: [0, 6],
  flexibleSince: 4,
  request: {
    topics: structs({ name: optionalString, topicId: uuid }).since(6),
    topicNames: array(string).until(5),
    timeoutMs: int32,
  },
  response: {
    throttleTimeMs: int32.since(1),
    responses: structs({
      name: string.nullable(6),
      topicId: uuid.since(6),
      errorCode: int16,
      errorMessage: errorMessage.default(null).since(5),
    }),
  },
});
