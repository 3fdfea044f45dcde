import { defineApi } from '../schema/api.ts';
import { int16, int32, optionalString, string, structs } from '../schema/fields.ts';

/** Removes one member from a group, or several from version 3. */
export const LeaveGroupApi = defineApi({
  key: 13,
  name: 'LeaveGroup',
  versions: [0, 5],
  flexibleSince: 4,
  request: {
    groupId: string,
    memberId: string.until(2),
    members: structs({
      memberId: string,
      groupInstanceId: optionalString,
      reason: optionalString.since(5),
    }).since(3),
  },
  response: {
    throttleTimeMs: int32.since(1),
    errorCode: int16,
    members: structs({ memberId: string, groupInstanceId: string.nullable(), errorCode: int16 }).since(3),
  },
});
