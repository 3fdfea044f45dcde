import { defineApi } from '../schema/api.ts';
import {
  array,
  int16,
  int32,
  int64,
  int8,
  optionalString,
  records,
  string,
  struct,
  structs,
  uuid,
} from '../schema/fields.ts';
import { currentLeader, nodeEndpoints } from './shared-fields.ts';

/** From version 13 a topic goes by its id, which a later topic of the same name does not share. */
const topicReference = { topic: string.until(12), topicId: uuid.since(13) };

/**
 * Reads batches, waiting up to `maxWaitMs` for `minBytes`. Records default to empty, since librdkafka
 * rejects null.
 */
export const FetchApi = defineApi({
  key: 1,
  name: 'Fetch',
  versions: [4, 18],
  flexibleSince: 12,
  request: {
    clusterId: optionalString.since(12).tagged(0),
    replicaId: int32.default(-1).until(14),
    replicaState: struct({ replicaId: int32.default(-1), replicaEpoch: int64.default(-1) })
      .since(15)
      .tagged(1),
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: int32.default(0x7fffffff),
    isolationLevel: int8,
    sessionId: int32.since(7),
    sessionEpoch: int32.since(7).default(-1),
    topics: structs({
      ...topicReference,
      partitions: structs({
        partition: int32,
        currentLeaderEpoch: int32.since(9).default(-1),
        fetchOffset: int64,
        lastFetchedEpoch: int32.since(12).default(-1),
        logStartOffset: int64.since(5).default(-1),
        partitionMaxBytes: int32,
        replicaDirectoryId: uuid.since(17).tagged(0),
        highWatermark: int64
          .default(2 ** 63)
          .since(18)
          .tagged(1),
      }),
    }),
    forgottenTopicsData: structs({ ...topicReference, partitions: array(int32) }).since(7),
    rackId: string.since(11),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16.since(7),
    sessionId: int32.since(7),
    responses: structs({
      ...topicReference,
      partitions: structs({
        partitionIndex: int32,
        errorCode: int16,
        highWatermark: int64,
        lastStableOffset: int64.default(-1),
        logStartOffset: int64.since(5).default(-1),
        divergingEpoch: struct({ epoch: int32.default(-1), endOffset: int64.default(-1) })
          .since(12)
          .tagged(0),
        currentLeader: currentLeader.since(12).tagged(1),
        abortedTransactions: structs({ producerId: int64, firstOffset: int64 }).nullable(),
        preferredReadReplica: int32.since(11).default(-1),
        records: records.nullable(),
      }),
    }),
    nodeEndpoints: nodeEndpoints.since(16).tagged(0),
  },
});
