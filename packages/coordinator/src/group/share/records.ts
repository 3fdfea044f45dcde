// The records of a share group in __consumer_offsets, in Kafka's format.
import {
  array,
  defineMessage,
  int32,
  int64,
  int8,
  optionalString,
  string,
  structs,
  uuid,
  type ValueOf,
} from '@odradek/protocol';
import {
  FLEXIBLE,
  groupKey,
  memberKey,
  TargetEpochValue,
  TargetValue,
  topicPartitions,
} from '../epochs/record-fields.ts';

const topic = { topicId: uuid, topicName: string };

export const SHARE_FORMATS = {
  shareMember: {
    key: memberKey('ShareGroupMemberMetadataKey', 10),
    value: defineMessage({
      name: 'ShareGroupMemberMetadataValue',
      ...FLEXIBLE,
      fields: {
        rackId: optionalString,
        clientId: string,
        clientHost: string,
        subscribedTopicNames: array(string),
      },
    }),
  },
  shareGroupEpoch: {
    key: groupKey('ShareGroupMetadataKey', 11),
    value: defineMessage({
      name: 'ShareGroupMetadataValue',
      ...FLEXIBLE,
      fields: { epoch: int32, metadataHash: int64 },
    }),
  },
  shareTargetEpoch: { key: groupKey('ShareGroupTargetAssignmentMetadataKey', 12), value: TargetEpochValue },
  shareTarget: { key: memberKey('ShareGroupTargetAssignmentMemberKey', 13), value: TargetValue },
  shareProgress: {
    key: memberKey('ShareGroupCurrentMemberAssignmentKey', 14),
    value: defineMessage({
      name: 'ShareGroupCurrentMemberAssignmentValue',
      ...FLEXIBLE,
      fields: {
        memberEpoch: int32,
        previousMemberEpoch: int32,
        state: int8,
        assignedPartitions: topicPartitions,
      },
    }),
  },
  shareStatePartitions: {
    key: groupKey('ShareGroupStatePartitionMetadataKey', 15),
    value: defineMessage({
      name: 'ShareGroupStatePartitionMetadataValue',
      ...FLEXIBLE,
      fields: {
        initializingTopics: structs({ ...topic, partitions: array(int32) }),
        initializedTopics: structs({ ...topic, partitions: array(int32) }),
        deletingTopics: structs(topic),
      },
    }),
  },
};

/** What a member has said about itself. Its topics are in order. */
export type ShareProfile = ValueOf<typeof SHARE_FORMATS.shareMember.value>;
