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
      memberMetadata: group.awaits(member) ? NO_BYTES : shownMetadata(group, member),
      memberAssignment: member.assignment,
    })),
  };
}

function shownMetadata(group: ClassicGroup, member: Member): Buffer {
  const isElected = group.state !== 'PreparingRebalance';
  return metadataFor(member, isElected ? group.protocolName : (member.protocols[0]?.name ?? null));
}
