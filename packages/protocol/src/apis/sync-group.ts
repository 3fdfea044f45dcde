import { defineApi } from '../schema/api.ts';
import { bytes, int16, int32, optionalString, string, structs } from '../schema/fields.ts';

/** The second half of a rebalance: the leader sends every assignment, and each member gets its own. */
export const SyncGroupApi = defineApi({
  key: 14,
  name: 'SyncGroup',
  versions: [0, 5],
  flexibleSince: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: optionalString.since(3),
    protocolType: optionalString.since(5),
    protocolName: optionalString.since(5),
    assignments: structs({ memberId: string, assignment: bytes }),
  },
  response: {
    throttleTimeMs: int32.since(1),
    errorCode: int16,
    protocolType: optionalString.since(5),
    protocolName: optionalString.since(5),
    assignment: bytes,
  },
});
