import { defineApi } from '../schema/api.ts';
import { int16, int32, int64, optionalString, string, structs, uuid } from '../schema/fields.ts';
import { partitionErrors } from './shared-fields.ts';

/** Stores a group's positions, which count once the producer's transaction commits. */
export const TxnOffsetCommitApi = defineApi({
  key: 28,
  name: 'TxnOffsetCommit',
  versions: [0, 6],
  flexibleSince: 3,
  request: {
    transactionalId: string,
    groupId: string,
    producerId: int64,
    producerEpoch: int16,
    generationIdOrMemberEpoch: int32.since(3).default(-1),
    memberId: string.since(3),
    groupInstanceId: optionalString.since(3),
    topics: structs({
      name: string.until(5),
      topicId: uuid.since(6),
      partitions: structs({
        partitionIndex: int32,
        committedOffset: int64,
        committedLeaderEpoch: int32.since(2).default(-1),
        committedMetadata: string.nullable(),
      }),
    }),
  },
  response: {
    throttleTimeMs: int32,
    topics: structs({ name: string.until(5), topicId: uuid.since(6), partitions: partitionErrors }),
  },
});
