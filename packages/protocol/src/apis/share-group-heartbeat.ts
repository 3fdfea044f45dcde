import { defineApi } from '../schema/api.ts';
import { array, int32, optionalString, string } from '../schema/fields.ts';
import { heartbeatResponse } from './consumer-group-heartbeat.ts';

/** Joins a share group with epoch 0, stays in it, or leaves it with -1. Null means unchanged. */
export const ShareGroupHeartbeatApi = defineApi({
  key: 76,
  name: 'ShareGroupHeartbeat',
  versions: [1, 1],
  flexibleSince: 0,
  request: {
    groupId: string,
    memberId: string,
    memberEpoch: int32,
    rackId: optionalString,
    subscribedTopicNames: array(string).nullable().default(null),
  },
  response: heartbeatResponse,
});
