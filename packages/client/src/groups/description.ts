import {
  CONSUMER_PROTOCOL_TYPE,
  type ConsumerGroupDescribeApi,
  ConsumerProtocolAssignment,
  type DescribeGroupsApi,
  encodeConsumerProtocol,
  type ResponseOf,
} from '@odradek/protocol';

type ClassicAnswer = ResponseOf<typeof DescribeGroupsApi>['groups'][number];
type ConsumerAnswer = ResponseOf<typeof ConsumerGroupDescribeApi>['groups'][number];
type Assignment = ConsumerAnswer['members'][number]['assignment'];

/** A group of either type, in the form that DescribeGroups gives a classic one. `protocolData` names the assignor. */
export interface GroupDescription extends Pick<
  ClassicAnswer,
  'groupId' | 'groupState' | 'protocolType' | 'protocolData' | 'members'
> {
  readonly groupType: 'classic' | 'consumer';
  /** The ids of the members that a rebalance waits for. Null if the broker does not tell. */
  readonly awaitedMembers: readonly string[] | null;
}

export function deadGroup(groupId: string): GroupDescription {
  const nothing = { protocolType: '', protocolData: '', members: [], awaitedMembers: [] };
  return { groupId, groupState: 'Dead', groupType: 'classic', ...nothing };
}

/** During a rebalance, Odradek leaves out the metadata of just the members that it awaits. Kafka leaves out all. */
export function ofClassicGroup(answer: ClassicAnswer): GroupDescription {
  const { groupState, members } = answer;
  const awaited = groupState.endsWith('Rebalance')
    ? members.filter(({ memberMetadata }) => memberMetadata.length === 0)
    : [];
  const isUntold = awaited.length === members.length && members.length > 1;
  return {
    ...answer,
    groupType: 'classic',
    awaitedMembers: isUntold ? null : awaited.map(({ memberId }) => memberId),
  };
}

export function ofConsumerGroup({
  groupId,
  groupState,
  members,
  assignorName,
  assignmentEpoch,
}: ConsumerAnswer): GroupDescription {
  // One that is up to date, but lacks part of its target, waits for another to give that up.
  const awaited = members.filter(({ memberEpoch }) => memberEpoch !== assignmentEpoch);
  return {
    groupId,
    groupState,
    groupType: 'consumer',
    protocolType: CONSUMER_PROTOCOL_TYPE,
    protocolData: assignorName,
    awaitedMembers: awaited.map(({ memberId }) => memberId),
    members: members.map(({ memberId, instanceId, clientId, clientHost, assignment }) => ({
      memberId,
      groupInstanceId: instanceId,
      clientId,
      clientHost,
      memberMetadata: Buffer.alloc(0),
      memberAssignment: encodeAssignment(assignment),
    })),
  };
}

function encodeAssignment({ topicPartitions }: Assignment): Buffer {
  const assignedPartitions = topicPartitions.map(({ topicName, partitions }) => ({
    topic: topicName,
    partitions,
  }));
  return encodeConsumerProtocol(ConsumerProtocolAssignment, 0, { assignedPartitions });
}
