import type { DescribeGroupsApi, ResponseInput } from '@odradek/protocol';
import type { Group } from './group.ts';
import { type Member, metadataFor, NO_BYTES } from './membership/member.ts';

export type GroupDescription = NonNullable<ResponseInput<typeof DescribeGroupsApi>['groups']>[number];

/**
 * DescribeGroups. During a rebalance Kafka leaves every member's metadata empty; here it is empty only for
 * the members that the rebalance awaits, which lets tools name them.
 */
export function describeGroup(group: Group): GroupDescription {
  if (group.isVacant) return { groupId: group.id, groupState: 'Dead' };
  const isStable = group.state === 'Stable';
  return {
    groupId: group.id,
    groupState: group.state,
    protocolType: group.protocolType,
    protocolData: (isStable ? group.protocolName : null) ?? '',
    members: Array.from(group.members.values(), (member) => ({
      memberId: member.id,
      groupInstanceId: member.instanceId,
      clientId: member.clientId,
      clientHost: member.clientHost,
      memberMetadata: isAwaited(group, member) ? NO_BYTES : shownMetadata(group, member),
      memberAssignment: member.assignment,
    })),
  };
}

export interface GroupSummary {
  readonly groupId: string;
  readonly state: string;
  readonly generation: number;
  readonly memberCount: number;
  readonly awaitedMembers: readonly string[];
  readonly offsetCount: number;
}

/** For the broker's JSON view. */
export function summarizeGroup(group: Group): GroupSummary {
  const awaited = [...group.members.values()].filter((member) => isAwaited(group, member));
  return {
    groupId: group.id,
    state: group.state,
    generation: group.generation,
    memberCount: group.members.size,
    awaitedMembers: [...awaited.map(({ id }) => id), ...group.pendingMemberDeadlinesMs.keys()],
    offsetCount: group.offsets.size,
  };
}

function isAwaited(group: Group, member: Member): boolean {
  if (group.state === 'PreparingRebalance') return !member.replyToJoin;
  return group.state === 'CompletingRebalance' && member.id === group.leaderId;
}

function shownMetadata(group: Group, member: Member): Buffer {
  const isElected = group.state !== 'PreparingRebalance';
  return metadataFor(member, isElected ? group.protocolName : (member.protocols[0]?.name ?? null));
}
