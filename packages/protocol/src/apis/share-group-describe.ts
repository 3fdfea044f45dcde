import { defineApi } from '../schema/api.ts';
import { array, boolean, int32, optionalString, string, structs } from '../schema/fields.ts';
import { assignment, describedGroup } from './consumer-group-describe.ts';
import { authorizedOperations } from './shared-fields.ts';

/** Gives the epochs, members and assignments of share groups. */
export const ShareGroupDescribeApi = defineApi({
  key: 77,
  name: 'ShareGroupDescribe',
  versions: [1, 1],
  flexibleSince: 0,
  request: { groupIds: array(string), includeAuthorizedOperations: boolean },
  response: {
    throttleTimeMs: int32,
    groups: structs({
      ...describedGroup,
      assignorName: string,
      members: structs({
        memberId: string,
        rackId: optionalString,
        memberEpoch: int32,
        clientId: string,
        clientHost: string,
        subscribedTopicNames: array(string),
        assignment,
      }),
      authorizedOperations,
    }),
  },
});
