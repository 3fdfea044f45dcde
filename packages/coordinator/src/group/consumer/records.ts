// The records of a consumer group in __consumer_offsets, in Kafka's format.
import {
  array,
  bytes,
  defineMessage,
  int32,
  int64,
  int8,
  optionalString,
  string,
  struct,
  structs,
  uuid,
  type ValueOf,
} from '@odradek/protocol';
import {
  assignmentEpochs,
  FLEXIBLE,
  groupKey,
  memberKey,
  TargetEpochValue,
  TargetValue,
} from '../epochs/record-fields.ts';

const heldPartitions = structs({
  topicId: uuid,
  partitions: array(int32),
  assignmentEpochs,
});

export const CONSUMER_FORMATS = {
  groupEpoch: {
    key: groupKey('ConsumerGroupMetadataKey', 3),
    value: defineMessage({
      name: 'ConsumerGroupMetadataValue',
      ...FLEXIBLE,
      fields: { epoch: int32, metadataHash: int64.tagged(0) },
    }),
  },
  member: {
    key: memberKey('ConsumerGroupMemberMetadataKey', 5),
    value: defineMessage({
      name: 'ConsumerGroupMemberMetadataValue',
      ...FLEXIBLE,
      fields: {
        instanceId: optionalString,
        rackId: optionalString,
        clientId: string,
        clientHost: string,
        subscribedTopicNames: array(string),
        subscribedTopicRegex: optionalString,
        rebalanceTimeoutMs: int32.default(-1),
        serverAssignor: optionalString,
        // Only for a member that speaks the classic protocol.
        classicMemberMetadata: struct({
          sessionTimeoutMs: int32,
          supportedProtocols: structs({ name: string, metadata: bytes }),
        })
          .nullable()
          .default(null)
          .tagged(0),
      },
    }),
  },
  targetEpoch: { key: groupKey('ConsumerGroupTargetAssignmentMetadataKey', 6), value: TargetEpochValue },
  target: { key: memberKey('ConsumerGroupTargetAssignmentMemberKey', 7), value: TargetValue },
  progress: {
    key: memberKey('ConsumerGroupCurrentMemberAssignmentKey', 8),
    value: defineMessage({
      name: 'ConsumerGroupCurrentMemberAssignmentValue',
      ...FLEXIBLE,
      fields: {
        memberEpoch: int32,
        previousMemberEpoch: int32,
        state: int8,
        assignedPartitions: heldPartitions,
        partitionsPendingRevocation: heldPartitions,
      },
    }),
  },
  regex: {
    key: defineMessage({
      name: 'ConsumerGroupRegularExpressionKey',
      versions: [16, 16],
      fields: { groupId: string, regularExpression: string },
    }),
    value: defineMessage({
      name: 'ConsumerGroupRegularExpressionValue',
      ...FLEXIBLE,
      fields: { topics: array(string), version: int64, timestamp: int64 },
    }),
  },
};

/** What a member has said about itself. Its topics are in order, and no regular expression is the empty one. */
export type Profile = ValueOf<typeof CONSUMER_FORMATS.member.value>;
export type StoredProgress = ValueOf<typeof CONSUMER_FORMATS.progress.value>;
