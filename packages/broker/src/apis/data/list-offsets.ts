// ListOffsets. The log ends at the high watermark, or for read_committed at the last stable offset.
import {
  ErrorCode,
  KafkaError,
  ListOffsetsApi,
  ListOffsetsTimestamp,
  type RequestOf,
} from '@odradek/protocol';
import { offsetForTimestamp, segmentOffsetsBefore } from '@odradek/replication';
import type { TimestampedOffset } from '@odradek/storage';
import { defineHandler, type RequestContext } from '../handler.ts';
import { checkIsolationLevel } from './isolation-level.ts';
import { kafkaErrorOf } from './partition-errors.ts';

const FIRST_VERSION_WITH_RECORD_TIMES = 1;
const FIRST_VERSION_WITH_OFFSET_NOT_AVAILABLE = 5;
const FIRST_VERSION_BY_TIMESTAMP = new Map<number, number>([
  [ListOffsetsTimestamp.LATEST, 0],
  [ListOffsetsTimestamp.EARLIEST, 0],
  [ListOffsetsTimestamp.MAX_TIMESTAMP, 7],
  [ListOffsetsTimestamp.EARLIEST_LOCAL, 8],
  [ListOffsetsTimestamp.LATEST_TIERED, 9],
  [ListOffsetsTimestamp.EARLIEST_PENDING_UPLOAD, 11],
]);

type Topic = RequestOf<typeof ListOffsetsApi>['topics'][number];
type Query = Topic['partitions'][number];
type Answer = Partial<TimestampedOffset> & {
  readonly errorCode: number;
  readonly oldStyleOffsets?: number[];
};

export const listOffsetsHandler = defineHandler({
  api: ListOffsetsApi,
  authorization: [{ needs: 'Describe', on: 'Topic' }],

  async handle(request, context) {
    checkIsolationLevel(request.isolationLevel);
    const repeated = repeatedPartitions(request.topics);
    const answered = new Set<string>();
    const topics = [];
    // One at a time, since a search by time reads from disk and may decompress.
    for (const { name, partitions: queries } of request.topics) {
      const partitions = [];
      for (const query of queries) {
        const { partitionIndex } = query;
        const key = `${name}:${partitionIndex}`;
        if (answered.has(key)) continue;
        answered.add(key);
        const answer =
          repeated.has(key) && context.apiVersion >= FIRST_VERSION_WITH_RECORD_TIMES
            ? { errorCode: ErrorCode.INVALID_REQUEST }
            : await lookUp(name, query, request.isolationLevel, context);
        partitions.push({ partitionIndex, ...answer });
      }
      if (partitions.length > 0) topics.push({ name, partitions });
    }
    return { topics };
  },

  errorResponse: ({ topics }, errorCode) => ({
    topics: topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })),
    })),
  }),
});

function repeatedPartitions(topics: readonly Topic[]): Set<string> {
  const seen = new Set<string>();
  const keys = topics.flatMap(({ name, partitions }) =>
    partitions.map((each) => `${name}:${each.partitionIndex}`),
  );
  return new Set(keys.filter((key) => seen.has(key) || !seen.add(key)));
}

async function lookUp(
  topic: string,
  query: Query,
  isolationLevel: number,
  { broker, apiVersion }: RequestContext,
): Promise<Answer> {
  try {
    if (query.timestamp < 0 && apiVersion < (FIRST_VERSION_BY_TIMESTAMP.get(query.timestamp) ?? Infinity)) {
      throw new KafkaError(ErrorCode.UNSUPPORTED_VERSION);
    }
    const partition = broker.replicaManager.leaderPartition(
      topic,
      query.partitionIndex,
      query.currentLeaderEpoch,
    );
    if (apiVersion < FIRST_VERSION_WITH_RECORD_TIMES) {
      const oldStyleOffsets = segmentOffsetsBefore(partition, query.timestamp, query.maxNumOffsets);
      return { errorCode: ErrorCode.NONE, oldStyleOffsets };
    }
    return {
      errorCode: ErrorCode.NONE,
      ...(await offsetForTimestamp(partition, query.timestamp, isolationLevel)),
    };
  } catch (thrown) {
    const { code } = kafkaErrorOf(thrown);
    const isTooNew =
      code === ErrorCode.OFFSET_NOT_AVAILABLE && apiVersion < FIRST_VERSION_WITH_OFFSET_NOT_AVAILABLE;
    return { errorCode: isTooNew ? ErrorCode.LEADER_NOT_AVAILABLE : code };
  }
}
