import { defineApi } from '../schema/api.ts';
import { int16, int32, string, structs } from '../schema/fields.ts';
import { partitionErrors } from './shared-fields.ts';

/** Deletes a group's offsets for topics to which it no longer subscribes. */
export const OffsetDeleteApi = defineApi({
  key: 47,
  name: 'OffsetDelete',
  versions: [0, 0],
  request: {
    groupId: string,
    topics: structs({ name: string, partitions: structs({ partitionIndex: int32 }) }),
  },
  response: {
    errorCode: int16,
    throttleTimeMs: int32,
    topics: structs({ name: string, partitions: partitionErrors }),
  },
});
