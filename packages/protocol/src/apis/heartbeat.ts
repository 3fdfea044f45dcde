import { defineApi } from '../schema/api.ts';
import { int16, int32, optionalString, string } from '../schema/fields.ts';

/** Keeps a member's session alive, and tells it of a rebalance. */
export const HeartbeatApi = defineApi({
  key: 12,
  name: 'Heartbeat',
  versions: [0, 4],
  flexibleSince: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: optionalString.since(3),
  },
  response: {
    throttleTimeMs: int32.since(1),
    errorCode: int16,
  },
});
