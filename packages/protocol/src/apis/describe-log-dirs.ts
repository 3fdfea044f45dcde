import { defineApi } from '../schema/api.ts';
import { array, boolean, int16, int32, int64, string, structs } from '../schema/fields.ts';

/** Gives the size of each replica in each of this broker's log directories. Null topics means all. */
export const DescribeLogDirsApi = defineApi({
  key: 35,
  name: 'DescribeLogDirs',
  versions: [0, 5],
  flexibleSince: 2,
  request: {
    topics: structs({ topic: string, partitions: array(int32) }).nullable(),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16.since(3),
    results: structs({
      errorCode: int16,
      logDir: string,
      topics: structs({
        name: string,
        partitions: structs({
          partitionIndex: int32,
          partitionSize: int64,
          offsetLag: int64,
          isFutureKey: boolean,
        }),
      }),
      totalBytes: int64.since(4).default(-1),
      usableBytes: int64.since(4).default(-1),
      isCordoned: boolean.since(5),
    }),
  },
});
