import { defineApi } from '../schema/api.ts';
import { boolean, bytes, int16, int32, optionalString, string, structs } from '../schema/fields.ts';

/**
 * The first half of a rebalance. It is answered once all have joined, and only the leader is told the
 * members.
 */
export const JoinGroupApi = defineApi({
  key: 11,
  name: 'JoinGroup',
  versions: [0, 9],
  flexibleSince: 6,
  request: {
    groupId: string,
    sessionTimeoutMs: int32,
    rebalanceTimeoutMs: int32.since(1).default(-1),
    memberId: string,
    groupInstanceId: optionalString.since(5),
    protocolType: string,
    protocols: structs({ name: string, metadata: bytes }),
    reason: optionalString.since(8),
  },
  response: {
    throttleTimeMs: int32.since(2),
    errorCode: int16,
    generationId: int32.default(-1),
    protocolType: optionalString.since(7),
    protocolName: string.nullable(7),
    leader: string,
    skipAssignment: boolean.since(9),
    memberId: string,
    members: structs({ memberId: string, groupInstanceId: optionalString.since(5), metadata: bytes }),
  },
});
