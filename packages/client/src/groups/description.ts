import {
  CONSUMER_PROTOCOL_TYPE,
  type ConsumerGroupDescribeApi,
  ConsumerProtocolAssignment,
  type DescribeGroupsApi,
  encodeConsumerProtocol,
  inputsOf,
  type ResponseOf,
  type ShareGroupDescribeApi,
  type StreamsGroupDescribeApi,
} from '@odradek/protocol';

type ClassicAnswer = ResponseOf<typeof DescribeGroupsApi>['groups'][number];
type ConsumerAnswer = ResponseOf<typeof ConsumerGroupDescribeApi>['groups'][number];
type ShareAnswer = ResponseOf<typeof ShareGroupDescribeApi>['groups'][number];
type StreamsAnswer = ResponseOf<typeof StreamsGroupDescribeApi>['groups'][number];
type EpochMember = Pick<
  ShareAnswer['members'][number],
  'memberId' | 'memberEpoch' | 'clientId' | 'clientHost'
> & { instanceId?: string | null };

interface TopicPartitions {
  readonly topic: string;
  readonly partitions: number[];
}

/** Named as Kafka Streams names them: `1_0` is subtopology 1 on partition 0. */
export interface MemberTasks {
  readonly active: readonly string[];
  readonly standby: readonly string[];
}

/** A group of any type, in the form that DescribeGroups gives a classic one. `protocolData` names the assignor. */
export interface GroupDescription extends Pick<
  ClassicAnswer,
  'groupId' | 'groupState' | 'protocolType' | 'protocolData' | 'members'
> {
  readonly groupType: 'classic' | 'consumer' | 'share' | 'streams';
  /** By member id, in a streams group. */
  readonly tasks?: ReadonlyMap<string, MemberTasks>;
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

export function ofConsumerGroup(answer: ConsumerAnswer): GroupDescription {
  return {
    ...ofEpochGroup(answer, ({ assignment }) => byName(assignment)),
    groupType: 'consumer',
    protocolType: CONSUMER_PROTOCOL_TYPE,
  };
}

/** Its members never wait for each other. */
export function ofShareGroup(answer: ShareAnswer): GroupDescription {
  const description = ofEpochGroup(answer, ({ assignment }) => byName(assignment));
  return { ...description, groupType: 'share', protocolType: 'share', awaitedMembers: [] };
}

/** A member's partitions are those that its active tasks read. */
export function ofStreamsGroup(
  answer: StreamsAnswer,
  partitionCounts: ReadonlyMap<string | null, number>,
): GroupDescription {
  const inputs = new Map(answer.topology?.subtopologies?.map((each) => [each.subtopologyId, inputsOf(each)]));
  const description = ofEpochGroup(answer, ({ assignment }) =>
    assignment.activeTasks.flatMap(({ subtopologyId, partitions }) =>
      (inputs.get(subtopologyId) ?? []).map((topic) => ({
        topic,
        partitions: partitions.filter((partition) => partition < (partitionCounts.get(topic) ?? 0)),
      })),
    ),
  );
  const tasks = new Map(
    answer.members.map(({ memberId, assignment: { activeTasks, standbyTasks } }) => [
      memberId,
      { active: taskNames(activeTasks), standby: taskNames(standbyTasks) },
    ]),
  );
  return { ...description, groupType: 'streams', protocolType: 'streams', tasks };
}

function ofEpochGroup<Member extends EpochMember>(
  answer: Pick<StreamsAnswer, 'groupId' | 'groupState' | 'assignorName' | 'assignmentEpoch'> & {
    members: Member[];
  },
  partitionsOf: (member: Member) => TopicPartitions[],
): Omit<GroupDescription, 'groupType' | 'protocolType'> {
  const { groupId, groupState, members, assignorName, assignmentEpoch } = answer;
  // One that is up to date, but lacks part of its target, waits for another to give that up.
  const awaited = members.filter(({ memberEpoch }) => memberEpoch !== assignmentEpoch);
  return {
    groupId,
    groupState,
    protocolData: assignorName ?? '',
    awaitedMembers: awaited.map(({ memberId }) => memberId),
    members: members.map((member) => ({
      memberId: member.memberId,
      groupInstanceId: member.instanceId ?? null,
      clientId: member.clientId,
      clientHost: member.clientHost,
      memberMetadata: Buffer.alloc(0),
      memberAssignment: encodeConsumerProtocol(ConsumerProtocolAssignment, 0, {
        assignedPartitions: partitionsOf(member),
      }),
    })),
  };
}

function byName({ topicPartitions }: ConsumerAnswer['members'][number]['assignment']): TopicPartitions[] {
  return topicPartitions.map(({ topicName, partitions }) => ({ topic: topicName, partitions }));
}

function taskNames(tasks: readonly { subtopologyId: string; partitions: number[] }[]): string[] {
  return tasks.flatMap(({ subtopologyId, partitions }) =>
    partitions.map((partition) => `${subtopologyId}_${partition}`),
  );
}
