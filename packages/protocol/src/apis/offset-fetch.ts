import { defineApi } from '../schema/api.ts';
import {
  array,
  boolean,
  int16,
  int32,
  int64,
  optionalString,
  string,
  structs,
  uuid,
} from '../schema/fields.ts';

const partitionIndexes = array(int32);
const partitions = structs({
  partitionIndex: int32,
  committedOffset: int64,
  committedLeaderEpoch: int32.since(5).default(-1),
  metadata: string.nullable(),
  errorCode: int16,
});
const topic = { name: string.until(9), topicId: uuid.since(10) };

/** Reads the positions of one group, or of several from version 8. Null topics means all. */
export const OffsetFetchApi = defineApi({
  key: 9,
  name: 'OffsetFetch',
  versions: [0, 10],
  flexibleSince: 6,
  request: {
    groupId: string.until(7),
    topics: structs({ name: string, partitionIndexes }).nullable(2).until(7),
    groups: structs({
      groupId: string,
      memberId: optionalString.since(9),
      memberEpoch: int32.since(9).default(-1),
      topics: structs({ ...topic, partitionIndexes }).nullable(),
    }).since(8),
    requireStable: boolean.since(7),
  },
  response: {
    throttleTimeMs: int32.since(3),
    topics: structs({ name: string, partitions }).until(7),
    errorCode: int16.since(2).until(7),
    groups: structs({ groupId: string, topics: structs({ ...topic, partitions }), errorCode: int16 }).since(
      8,
    ),
  },
});
