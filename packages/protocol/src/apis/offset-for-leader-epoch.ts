import { defineApi } from '../schema/api.ts';
import { int16, int32, int64, string, structs } from '../schema/fields.ts';

/** Finds where a leader epoch ends, which shows a reader whether the log was truncated under it. */
export const OffsetForLeaderEpochApi = defineApi({
  key: 23,
  name: 'OffsetForLeaderEpoch',
  versions: [0, 4],
  flexibleSince: 4,
  request: {
    replicaId: int32.since(3).default(-2),
    topics: structs({
      topic: string,
      partitions: structs({
        partition: int32,
        currentLeaderEpoch: int32.since(2).default(-1),
        leaderEpoch: int32,
      }),
    }),
  },
  response: {
    throttleTimeMs: int32.since(2),
    topics: structs({
      topic: string,
      partitions: structs({
        errorCode: int16,
        partition: int32,
        leaderEpoch: int32.since(1).default(-1),
        endOffset: int64.default(-1),
      }),
    }),
  },
});
