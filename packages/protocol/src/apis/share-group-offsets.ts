import { defineApi } from '../schema/api.ts';
import { array, int16, int32, int64, string, structs, uuid } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

const outcome = { errorCode: int16, errorMessage: errorMessage.default(null) };
const topic = { topicName: string, topicId: uuid };

/** Where share groups stand. Null for a group's topics asks for all that it has read. */
export const DescribeShareGroupOffsetsApi = defineApi({
  key: 90,
  name: 'DescribeShareGroupOffsets',
  versions: [0, 1],
  flexibleSince: 0,
  request: {
    groups: structs({
      groupId: string,
      topics: structs({ topicName: string, partitions: array(int32) }).nullable(),
    }),
  },
  response: {
    throttleTimeMs: int32,
    groups: structs({
      groupId: string,
      topics: structs({
        ...topic,
        partitions: structs({
          partitionIndex: int32,
          startOffset: int64,
          leaderEpoch: int32,
          lag: int64.since(1).default(-1),
          ...outcome,
        }),
      }),
      ...outcome,
    }),
  },
});

/** Makes an empty share group start over from these offsets. */
export const AlterShareGroupOffsetsApi = defineApi({
  key: 91,
  name: 'AlterShareGroupOffsets',
  versions: [0, 0],
  flexibleSince: 0,
  request: {
    groupId: string,
    topics: structs({
      topicName: string,
      partitions: structs({ partitionIndex: int32, startOffset: int64 }),
    }),
  },
  response: {
    throttleTimeMs: int32,
    ...outcome,
    responses: structs({ ...topic, partitions: structs({ partitionIndex: int32, ...outcome }) }),
  },
});

/** Makes an empty share group forget these topics. */
export const DeleteShareGroupOffsetsApi = defineApi({
  key: 92,
  name: 'DeleteShareGroupOffsets',
  versions: [0, 0],
  flexibleSince: 0,
  request: { groupId: string, topics: structs({ topicName: string }) },
  response: { throttleTimeMs: int32, ...outcome, responses: structs({ ...topic, ...outcome }) },
});
