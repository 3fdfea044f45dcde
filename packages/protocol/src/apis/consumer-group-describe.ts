import { defineApi } from '../schema/api.ts';
import {
  array,
  boolean,
  int16,
  int32,
  int8,
  optionalString,
  string,
  struct,
  structs,
  uuid,
} from '../schema/fields.ts';
import { authorizedOperations, errorMessage } from './shared-fields.ts';

export const describedGroup = {
  errorCode: int16,
  errorMessage: errorMessage.default(null),
  groupId: string,
  groupState: string,
  groupEpoch: int32,
  assignmentEpoch: int32,
};

export const assignment = struct({
  topicPartitions: structs({ topicId: uuid, topicName: string, partitions: array(int32) }),
});

/** Gives the epochs, members and assignments of consumer groups. `memberType` is 0 for a classic member. */
export const ConsumerGroupDescribeApi = defineApi({
  key: 69,
  name: 'ConsumerGroupDescribe',
  versions: [0, 1],
  flexibleSince: 0,
  request: { groupIds: array(string), includeAuthorizedOperations: boolean },
  response: {
    throttleTimeMs: int32,
    groups: structs({
      ...describedGroup,
      assignorName: string,
      members: structs({
        memberId: string,
        instanceId: optionalString,
        rackId: optionalString,
        memberEpoch: int32,
        clientId: string,
        clientHost: string,
        subscribedTopicNames: array(string),
        subscribedTopicRegex: optionalString,
        assignment,
        targetAssignment: assignment,
        memberType: int8.since(1).default(-1),
      }),
      authorizedOperations,
    }),
  },
});
