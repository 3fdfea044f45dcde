// The records of a streams group in __consumer_offsets, in Kafka's format.
import {
  array,
  defineMessage,
  int32,
  int64,
  int8,
  optionalString,
  STREAMS_FIELDS,
  string,
  structs,
  type ValueOf,
} from '@odradek/protocol';
import {
  assignmentEpochs,
  FLEXIBLE,
  groupKey,
  memberKey,
  TargetEpochValue,
} from '../epochs/record-fields.ts';

const { endpoint, keyValues, taskIds, topology } = STREAMS_FIELDS;
const heldTasks = structs({ subtopologyId: string, partitions: array(int32), assignmentEpochs });

export const STREAMS_FORMATS = {
  streamsGroupEpoch: {
    key: groupKey('StreamsGroupMetadataKey', 17),
    value: defineMessage({
      name: 'StreamsGroupMetadataValue',
      ...FLEXIBLE,
      fields: {
        epoch: int32,
        metadataHash: int64,
        // -1 while the topics do not fit the topology.
        validatedTopologyEpoch: int32.default(-1).tagged(0),
        lastAssignmentConfigs: keyValues.nullable().default(null).tagged(1),
      },
    }),
  },
  streamsMember: {
    key: memberKey('StreamsGroupMemberMetadataKey', 19),
    value: defineMessage({
      name: 'StreamsGroupMemberMetadataValue',
      ...FLEXIBLE,
      fields: {
        instanceId: optionalString,
        rackId: optionalString,
        clientId: string,
        clientHost: string,
        rebalanceTimeoutMs: int32.default(-1),
        topologyEpoch: int32,
        processId: string,
        userEndpoint: endpoint.nullable().default(null),
        clientTags: keyValues,
      },
    }),
  },
  streamsTargetEpoch: {
    key: groupKey('StreamsGroupTargetAssignmentMetadataKey', 20),
    value: TargetEpochValue,
  },
  streamsTarget: {
    key: memberKey('StreamsGroupTargetAssignmentMemberKey', 21),
    value: defineMessage({
      name: 'StreamsGroupTargetAssignmentMemberValue',
      ...FLEXIBLE,
      fields: { activeTasks: taskIds, standbyTasks: taskIds, warmupTasks: taskIds },
    }),
  },
  streamsProgress: {
    key: memberKey('StreamsGroupCurrentMemberAssignmentKey', 22),
    value: defineMessage({
      name: 'StreamsGroupCurrentMemberAssignmentValue',
      ...FLEXIBLE,
      fields: {
        memberEpoch: int32,
        previousMemberEpoch: int32,
        state: int8,
        activeTasks: heldTasks,
        standbyTasks: taskIds,
        warmupTasks: taskIds,
        activeTasksPendingRevocation: heldTasks,
        standbyTasksPendingRevocation: taskIds,
        warmupTasksPendingRevocation: taskIds,
      },
    }),
  },
  streamsTopology: {
    key: groupKey('StreamsGroupTopologyKey', 23),
    value: defineMessage({ name: 'StreamsGroupTopologyValue', ...FLEXIBLE, fields: topology }),
  },
};

/** What a member has said about itself. Members with one `processId` are threads that share a state directory. */
export type StreamsProfile = ValueOf<typeof STREAMS_FORMATS.streamsMember.value>;
export type StoredTasks = ValueOf<typeof STREAMS_FORMATS.streamsTarget.value>;
export type StoredProgress = ValueOf<typeof STREAMS_FORMATS.streamsProgress.value>;
export type Topology = ValueOf<typeof STREAMS_FORMATS.streamsTopology.value>;
export type Subtopology = Topology['subtopologies'][number];

/** For values that are stored, whose fields come in one order. */
export function isSameValue<Value>(left: Value, right: Value): boolean {
  return JSON.stringify(left) === JSON.stringify(right);
}
