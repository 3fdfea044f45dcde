import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, int64, string, structs } from '../schema/fields.ts';

const wantedTopics = structs({ name: string, partitionIndexes: array(int32) });
const committedTopics = structs({
  name: string,
  partitions: structs({
    partitionIndex: int32,
    committedOffset: int64,
    committedLeaderEpoch: int32.since(5).default(-1),
    metadata: string.nullable(),
    errorCode: int16,
  }),
});

/** Reads the positions of one group, or of several from version 8. Null topics means all. */
export const OffsetFetchApi = defineApi({
  key: 9,
  name: 'OffsetFetch',
  versions: [1, 8],
  flexibleSince: 6,
  request: {
    groupId: string.until(7),
    topics: wantedTopics.nullable(2).until(7),
    groups: structs({ groupId: string, topics: wantedTopics.nullable() }).since(8),
    requireStable: boolean.since(7),
  },
  response: {
    throttleTimeMs: int32.since(3),
    topics: committedTopics.until(7),
    errorCode: int16.since(2).until(7),
    groups: structs({ groupId: string, topics: committedTopics, errorCode: int16 }).since(8),
  },
});
