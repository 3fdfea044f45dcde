import { defineApi } from '../schema/api.ts';
import { array, boolean, bytes, int16, int32, optionalString, string, structs } from '../schema/fields.ts';
import { authorizedOperations, errorMessage } from './shared-fields.ts';

/** Gives the state and members of groups. `protocolData` is the name of the chosen protocol. */
export const DescribeGroupsApi = defineApi({
  key: 15,
  name: 'DescribeGroups',
  versions: [0, 6],
  flexibleSince: 5,
  request: {
    groups: array(string),
    includeAuthorizedOperations: boolean.since(3),
  },
  response: {
    throttleTimeMs: int32.since(1),
    groups: structs({
      errorCode: int16,
      errorMessage: errorMessage.default(null).since(6),
      groupId: string,
      groupState: string,
      protocolType: string,
      protocolData: string,
      members: structs({
        memberId: string,
        groupInstanceId: optionalString.since(4),
        clientId: string,
        clientHost: string,
        memberMetadata: bytes,
        memberAssignment: bytes,
      }),
      authorizedOperations: authorizedOperations.since(3),
    }),
  },
});
