import type { DescribeGroupsApi, ResponseInput } from '@odradek/protocol';
import type { ClassicGroup } from './classic-group.ts';
import { type Member, metadataFor, NO_BYTES } from './member.ts';

export type GroupDescription = NonNullable<ResponseInput<typeof DescribeGroupsApi>['groups']>[number];

/**
 * DescribeGroups. During a rebalance Kafka leaves every member's metadata empty; here it is empty only for
 * the members that the rebalance awaits, which lets tools name them.
 */
export function describeGroup(group: ClassicGroup): GroupDescription {
  const isStable = group.state === 'Stable';
  return {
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

/** Whom a rebalance waits for. */
export function awaitedMembers(group: ClassicGroup): string[] {
  const awaited = [...group.members.values()].filter((member) => isAwaited(group, member));
  return [...awaited.map(({ id }) => id), ...group.pendingMemberDeadlinesMs.keys()];
}

function isAwaited(group: ClassicGroup, member: Member): boolean {
  if (group.state === 'PreparingRebalance') return !member.heldJoinId;
  return group.state === 'CompletingRebalance' && member.id === group.leaderId;
}

function shownMetadata(group: ClassicGroup, member: Member): Buffer {
  const isElected = group.state !== 'PreparingRebalance';
  return metadataFor(member, isElected ? group.protocolName : (member.protocols[0]?.name ?? null));
}
