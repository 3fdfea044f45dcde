import { defineApi } from '../schema/api.ts';
import { int32, int64, optionalString, string, structs, uuid } from '../schema/fields.ts';
import { partitionErrors } from './shared-fields.ts';

/** Stores a group's positions. Generation -1 commits from outside the group. */
export const OffsetCommitApi = defineApi({
  key: 8,
  name: 'OffsetCommit',
  versions: [0, 10],
  flexibleSince: 8,
  request: {
    groupId: string,
    generationIdOrMemberEpoch: int32.since(1).default(-1),
    memberId: string.since(1),
    groupInstanceId: optionalString.since(7),
    retentionTimeMs: int64.since(2).until(4).default(-1),
    topics: structs({
      name: string.until(9),
      topicId: uuid.since(10),
      partitions: structs({
        partitionIndex: int32,
        committedOffset: int64,
        committedLeaderEpoch: int32.since(6).default(-1),
        commitTimestamp: int64.since(1).until(1).default(-1),
        committedMetadata: string.nullable(),
      }),
    }),
  },
  response: {
    throttleTimeMs: int32.since(3),
    topics: structs({ name: string.until(9), topicId: uuid.since(10), partitions: partitionErrors }),
  },
});
