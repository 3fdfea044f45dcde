import { defineApi } from '../schema/api.ts';
import {
  array,
  boolean,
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
import { errorMessage, nodeEndpoints } from './shared-fields.ts';

const session = { groupId: optionalString, memberId: string.nullable(), shareSessionEpoch: int32 };

const topics = structs({
  topicId: uuid,
  partitions: structs({
    partitionIndex: int32,
    acknowledgementBatches: structs({ firstOffset: int64, lastOffset: int64, acknowledgeTypes: array(int8) }),
  }),
});

/** Unlike Fetch's, it is always sent, and has no default for none. */
const currentLeader = struct({ leaderId: int32, leaderEpoch: int32 });
const outcome = { errorCode: int16, errorMessage: errorMessage.default(null) };

/** Acquires records for a member of a share group (KIP-932), and acknowledges those that it had before. */
export const ShareFetchApi = defineApi({
  key: 78,
  name: 'ShareFetch',
  versions: [1, 2],
  flexibleSince: 0,
  request: {
    ...session,
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: int32.default(0x7fffffff),
    maxRecords: int32,
    batchSize: int32,
    shareAcquireMode: int8.since(2),
    isRenewAck: boolean.since(2),
    topics,
    forgottenTopicsData: structs({ topicId: uuid, partitions: array(int32) }),
  },
  response: {
    throttleTimeMs: int32,
    ...outcome,
    acquisitionLockTimeoutMs: int32,
    responses: structs({
      topicId: uuid,
      partitions: structs({
        partitionIndex: int32,
        ...outcome,
        acknowledgeErrorCode: int16,
        acknowledgeErrorMessage: outcome.errorMessage,
        currentLeader,
        records,
        acquiredRecords: structs({ firstOffset: int64, lastOffset: int64, deliveryCount: int16 }),
      }),
    }),
    nodeEndpoints,
  },
});

export const ShareAcknowledgeApi = defineApi({
  key: 79,
  name: 'ShareAcknowledge',
  versions: [1, 2],
  flexibleSince: 0,
  request: { ...session, isRenewAck: boolean.since(2), topics },
  response: {
    throttleTimeMs: int32,
    ...outcome,
    acquisitionLockTimeoutMs: int32.since(2),
    responses: structs({
      topicId: uuid,
      partitions: structs({ partitionIndex: int32, ...outcome, currentLeader }),
    }),
    nodeEndpoints,
  },
});
