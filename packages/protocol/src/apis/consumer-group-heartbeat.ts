import { defineApi } from '../schema/api.ts';
import { array, int16, int32, optionalString, string, struct, structs, uuid } from '../schema/fields.ts';
import { errorMessage } from './shared-fields.ts';

const topicPartitions = structs({ topicId: uuid, partitions: array(int32) });

export const heartbeatResponse = {
  throttleTimeMs: int32,
  errorCode: int16,
  errorMessage: errorMessage.default(null),
  memberId: optionalString,
  memberEpoch: int32,
  heartbeatIntervalMs: int32,
  assignment: struct({ topicPartitions }).nullable().default(null),
};

/** Joins a consumer group with epoch 0, stays in it, or leaves it with -1 or -2. Null, or -1, means unchanged. */
export const ConsumerGroupHeartbeatApi = defineApi({
  key: 68,
  name: 'ConsumerGroupHeartbeat',
  versions: [0, 1],
  flexibleSince: 0,
  request: {
    groupId: string,
    memberId: string,
    memberEpoch: int32,
    instanceId: optionalString,
    rackId: optionalString,
    rebalanceTimeoutMs: int32.default(-1),
    subscribedTopicNames: array(string).nullable().default(null),
    subscribedTopicRegex: optionalString.since(1),
    serverAssignor: optionalString,
    topicPartitions: topicPartitions.nullable().default(null),
  },
  response: heartbeatResponse,
});
